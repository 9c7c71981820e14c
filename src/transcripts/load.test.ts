import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { whyInvalid } from "../conversation/tool-pairs.js";
import { loadConversation } from "./load.js";
import { FIELD, pi, scratch } from "./logs.testkit.js";

const { save } = scratch();

test.each([
  ["retry-bug", 24, 1634],
  ["queue-migration", 100, 26_928],
])("the sample %s loads as the fixtures recorded it", async (name, length, tokens) => {
  const { messages, ...rest } = await loadConversation(name);
  expect(rest).toMatchObject({ name, sample: true, warnings: [] });
  expect([messages.length, countTokens(messages), whyInvalid(messages)]).toEqual([length, tokens, undefined]);
});

test("an unknown name lists the samples, and an empty log is refused", async () => {
  await expect(loadConversation("nope")).rejects.toThrow("Samples: queue-migration, retry-bug, small-tasks.");
  await expect(loadConversation(save([pi.header]))).rejects.toThrow("holds no conversation");
});

test("takes the largest context that was sent, or the whole history", async () => {
  const path = save([
    ...[pi.header, pi.user("a"), pi.turn({ text: "A", input: 10 }), pi.user("b")],
    { type: "compaction", summary: "S", firstKeptEntryIndex: 3 },
    ...[pi.turn({ text: "B", input: 20 }), pi.user("c"), pi.turn({ text: "C", input: 30 })],
  ]);
  const largest = await loadConversation(path);
  expect(largest.messages.map(textOf)).toEqual(["S", "b", "B", "c"]);
  expect(largest).toMatchObject({ sample: false, tokenScale: 30 / 20, warnings: [] });
  expect((await loadConversation(path, { history: "whole" })).messages.map(textOf).join("")).toBe("aAbBcC");
});

test("warns when most of the prompt is not in the log", async () => {
  const { warnings } = await loadConversation(save([pi.header, pi.user("a"), pi.turn({ read: 90_000 })]));
  expect(warnings).toEqual([expect.stringContaining("about 5 of the 90000 tokens")]);
});

test.each([
  [1.5, 1.5],
  [0.5, 1],
  [9, 2],
])("a prefix that the log lacks does not stretch it: growth of %s scales by %s", async (growth, tokenScale) => {
  const [ask, more] = [pi.user("a"), pi.user("word ".repeat(1000))];
  const loaded = async (...lines) => loadConversation(save([pi.header, ...lines]));
  const sizeOf = async (...lines) => countTokens((await loaded(...lines)).messages);
  const first = pi.turn({ text: "A", input: 90_000 });
  const added = (await sizeOf(ask, first, more)) - (await sizeOf(ask));
  const conversation = await loaded(ask, first, more, pi.turn({ text: "B", input: 90_000 + added * growth }));
  expect(conversation.tokenScale).toBeCloseTo(tokenScale);
});

test("warns of a message whose role it does not know", async () => {
  const { warnings } = await loadConversation(
    save([
      { role: "user", content: "a" },
      { role: "Human", content: "b" },
    ]),
  );
  expect(warnings).toEqual(['entries of the unknown type "role/Human" are left out: 1']);
});

test("repairs a history and says how", async () => {
  const { messages, repairs } = await loadConversation(
    save([
      ...[pi.header, pi.turn({ call: "call|1" }), pi.user("wait"), pi.result("call|1", "late"), pi.user(" ")],
      ...[pi.turn({ call: "cut", stopReason: "aborted" }), pi.result("stray", "X"), pi.turn({ call: "open" })],
    ]),
  );
  expect(messages.map(({ role }) => role).join(" ")).toBe("user assistant tool user user assistant tool");
  expect(messages[2]).toEqual({ role: "tool", toolCallId: "call_0", content: "late" });
  expect(repairs).toEqual([
    "Tool call ids replaced because they repeat or an API would refuse them: 1",
    "Tool results moved up to their call: 1",
    "Empty messages left out: 1",
    "Aborted or failed turns left out: 1",
    "Tool results without a call turned into user messages: 1",
    "Unanswered tool calls given an error result: 1",
    "User messages added to open the conversation: 1",
  ]);
});

test.skipIf(!FIELD)("every real transcript loads as a valid request", async () => {
  const files = readdirSync(FIELD as string, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.includes("/"),
  );
  expect(files.length).toBeGreaterThan(12);
  for (const file of files) {
    for (const history of ["largest-context", "whole"] as const) {
      const { messages } = await loadConversation(join(FIELD as string, file), { history });
      expect(whyInvalid(messages), file).toBeUndefined();
    }
  }
});
