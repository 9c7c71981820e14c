import { expect, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { ModelError } from "../models/model-error.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { turnsOf } from "./agent-script.js";
import { isolated } from "./nonce.js";
import { isOpaque, recordAgentFold } from "./record.js";
import { lines, onSimulator } from "./thread.testkit.js";
import { warmedOnDemand } from "./turn.js";

const messages = [system(lines("rule", 200)), user(lines("task", 200)), assistant("Done.")];

test("an agent's fold is recorded with its sizes, and has folded only if it left less", () => {
  const calls = [{ request: { messages: [user("Summarise.")] } }];
  const recorded = (after) =>
    recordAgentFold({ before: messages, messages: after, tools: [], calls, turn: 3 }, { window: 9, target: 4 });
  expect(recorded(messages.slice(1))).toMatchObject({
    ...{ outcome: "folded", turn: 3, window: 9, target: 4, shown: [user("Summarise.")], warnings: [] },
    ...{ tokensBefore: countTokens(messages), tokensAfter: countTokens(messages.slice(1)) },
  });
  expect(recorded(messages).outcome).toBe("not-smaller");
  const summary = (text) => ({ messages: [{ role: "assistant", content: [{ type: "opaque", text }] }], options: {} });
  expect([undefined, "Readable."].map((text) => isOpaque(summary(text)))).toEqual([true, false]);
});

test("a summariser's own prompt gets the nonce once, and its markers move with their messages", async () => {
  const sent = [];
  const model = isolated(
    scriptedModel((request) => sent.push(request) && "Yes."),
    "123",
  );
  await model.complete({ messages: [user("A."), user("B.")], cacheAfter: [1] });
  await model.complete(sent[0]);
  expect(sent).toEqual(Array(2).fill({ messages: [system("Session 123."), user("A."), user("B.")], cacheAfter: [2] }));
});

test("the cache is warmed once and waited for, only for the agent's own model, and an overflow there is no fault", async () => {
  async function warmed(answer, id = "local/scripted") {
    const events = [];
    const agent = scriptedModel(() => events.push("turn") && answer(), { cacheWriteLagSeconds: 2 });
    const trial = { model: agent, clock: { sleep: async (ms) => events.push(ms) } };
    const model = warmedOnDemand(
      { ...scriptedModel(() => "Summary."), id },
      agent,
      { messages, tools: [], options: {} },
      trial,
    );
    for (const question of ["One.", "Two."]) await model.complete({ messages: [...messages, user(question)] });
    return events;
  }
  expect(await warmed(() => "Yes.")).toEqual(["turn", 2000]);
  expect(await warmed(() => "Yes.", "local/other")).toEqual([]);
  expect(await warmed(() => Promise.reject(new ModelError("overflow", "Too long.")))).toEqual(["turn"]);
  await expect(warmed(() => Promise.reject(new ModelError("auth", "No key.")))).rejects.toThrow("No key.");
});

test.each([
  [{ maxOutputTokens: 8000 }, 3000, 500],
  [{ maxOutputTokens: 8000 }, 60_000, 2000],
  [{ maxOutputTokens: 100 }, 3000, 50],
  [{ maxOutputTokens: 99 }, 3000, 6],
  [{ maxOutputTokens: 8000, purpose: "answer" }, 3000, 6],
])(
  "the simulator answers a compactor's call %j, at a target of %d, with about %d tokens",
  async (request, target, tokens) => {
    const compactor = ({ model }) =>
      model.complete({ messages: [user("Summarise.")], reasoning: "off", ...request }).then(() => {});
    const { calls } = await onSimulator("sim/deepseek", { messages, compactor, target }, (thread) => thread.fold());
    expect(calls[0].reply.usage.output).toBeCloseTo(tokens, -1);
  },
);

test("a conversation that has begun keeps its nonce, and a whole agent's markers and calls are billed", async () => {
  const setup = { messages, begun: { nonce: "123", options: {} }, cacheMarkers: () => [0], tokenScale: 2 };
  await onSimulator(
    "sim/anthropic",
    { ...setup, compactor: ({ messages: given }) => given.slice(0, 2) },
    async (thread) => {
      expect([thread.nonce, thread.next.messages, thread.bill.markers]).toEqual(["123", messages, "custom"]);
      const { row, warming } = await thread.fold();
      expect([row.rewriteTokens, row.reasoningDropped, warming]).toEqual([
        2 * countTokens(messages.slice(1, 2)),
        0,
        null,
      ]);
      thread.addTurn({ ...thread.next, markers: "none" }, assistant("Yes."));
      const usage = { uncachedInput: 1, cacheRead: 0, cacheWrite: 0, output: 1 };
      thread.addCalls([{ reply: { usage, costUsd: 3 } }]);
      expect(thread.bill).toMatchObject({ markers: "own", summariserUsd: 3 });
    },
  );
});

test("a script becomes an agent's turns, in which only a plain read stays a read", () => {
  const round = (id, name, input, isError) => toolRound({ id, name, input }, { content: `Result ${id}.`, isError });
  const calls = [
    ...round("a", "read_file", { path: "src/a.ts" }),
    ...round("b:1", "run_command", { command: "ls" }, true),
    ...["../up.ts", "src/a b.ts", "/abs.ts"].flatMap((path, at) => round(`c${at}`, "read_file", { path })),
    ...round("d", "read_file", { path: "a.ts", lines: 3 }),
  ];
  const [first, second] = turnsOf([user("One."), ...calls, assistant("Done."), user("Two."), assistant("Yes.")]);
  expect(first.replies.slice(0, 2)).toEqual([
    { text: "", files: [{ path: "src/a.ts", content: "Result a.", failed: undefined }] },
    {
      text: 'I call run_command with {"command":"ls"}.',
      files: [{ path: "output/b_1.txt", content: "Result b:1.", failed: true }],
    },
  ]);
  expect(first.replies.slice(2).map(({ files }) => files[0]?.path)).toEqual([
    ...["c0", "c1", "c2", "d"].map((id) => `output/${id}.txt`),
    undefined,
  ]);
  expect([first.message, second]).toEqual(["One.", { message: "Two.", replies: [{ text: "Yes.", files: [] }] }]);
  const [asked, said] = [user("One."), assistant("Done.")];
  for (const broken of [
    [said, said],
    [asked, ...calls],
    [asked, said, said],
    [asked, ...calls.slice(0, 2), system("Note."), said],
  ])
    expect(() => turnsOf(broken)).toThrow("must plant whole turns");
});
