import { expect, test } from "vitest";
import { countTokens } from "../conversation/tokens.js";
import { runChecks } from "./index.js";
import { assembling, callsOf, compactor, HEADER } from "./kinds.testkit.js";

// Faults in when a compactor folds, and in which tools' results it sees.

const window = 8000;
const one = async (subject, id, options = {}) => {
  const { checks, warnings } = await runChecks(subject, { window, conversations: 0, images: false, ...options }, [id]);
  return { ...checks[0], warnings };
};

/** Past `from` tokens, clears the oldest results until the context is under `to`. */
const pruner =
  ({ from = 0, to = window / 4, clears = (_) => true } = {}) =>
  ({ messages }) => {
    const names = new Map(messages.flatMap(callsOf).map(({ id, name }) => [id, name]));
    let size = countTokens(messages);
    if (size <= from) return undefined;
    return messages.map((message) => {
      if (size <= to || message.role !== "tool" || !clears(names.get(message.toolCallId))) return message;
      const cleared = { ...message, content: "[cleared]" };
      size -= countTokens([message]) - countTokens([cleared]);
      return cleared;
    });
  };

test("a compactor that prunes only down to its trigger folds too often, and one that prunes deep does not", async () => {
  const judge = (to) => one(pruner({ from: window * 0.7, to }), "triggers-in-time", { trigger: "self" });
  expect(await judge(window * 0.68)).toMatchObject({
    verdict: "fail",
    detail: expect.stringMatching(/too often.*cost \$/),
  });
  expect(await judge(window * 0.4)).toMatchObject({ verdict: "pass", warnings: undefined });
});

test("a fold in a nearly empty window gets a warning with its price, if the compactor chose the time", async () => {
  const early = pruner({ from: 5000, to: 2500 });
  const judge = (trigger) => one(early, "triggers-in-time", { window: 32_000, trigger });
  expect(await judge("self")).toMatchObject({
    verdict: "pass",
    warnings: [expect.stringMatching(/(79|80|81)% of the window empty.*cost \$0\.0\d+.*takes \d+ requests/)],
  });
  expect((await judge(undefined)).warnings).toBeUndefined();
});

test("a summary that is gone at the next call fails, although the next fold has it again", async () => {
  const fleeting = async (input) => {
    const messages = input.messages.filter(({ content }) => !String(content).startsWith(HEADER));
    if (countTokens(messages) <= input.target) return messages;
    const folded = await compactor()({ ...input, messages: messages.toSpliced(1, 0, ...(input.state ?? [])) });
    return { messages: folded, state: [folded[1]] };
  };
  expect(await one(fleeting, "carries-forward")).toMatchObject({ verdict: "fail" });
  const steady = compactor(assembling((summary, tail) => [summary, ...tail]));
  expect(await one(steady, "carries-forward")).toMatchObject({ verdict: "pass" });
});

test("options that change between folds fail past the share that the user sets", async () => {
  const keyed = (key) => (input) => ({
    messages: pruner({ from: window * 0.7 })(input) ?? input.messages,
    options: { cacheKey: key(input.messages) },
  });
  const judge = (key, maxCacheLoss) => one(keyed(key), "deterministic", { maxCacheLoss });
  const varying = ({ length }) => `turn-${length}`;
  const results = await Promise.all([judge(varying, 0.1), judge(varying), judge(() => "fixed", 0)]);
  expect(results.map(({ verdict }) => verdict)).toEqual(["fail", "pass", "pass"]);
  expect(results[0].detail).toMatch(/cost \d\d(\.\d)?% of.*options or tools changed\. The limit is 10%/);
});

test.for([
  ["knows tools by a pattern", (name) => /read|write/.test(name), [], "fail", /those of `mcp__/],
  ["lacks one of the agent's tools", (name) => name === "shell", ["shell", "browse"], "fail", /those of `browse`/],
  ["lists tools that nobody named", (name) => name === "shell", [], "inconclusive", /--tools/],
  ["lists all of the agent's tools", (name) => /shell|browse/.test(name), ["shell", "browse"], "pass", /a new tool/],
  ["lists only what it spares", (name) => name !== "plan", [], "pass", /^Every compaction/],
])("shrinks judges a pruner that %s", async ([, clears, tools, verdict, detail]) => {
  expect(await one(pruner({ clears }), "shrinks", { tools })).toMatchObject({
    verdict,
    detail: expect.stringMatching(detail),
    warnings: undefined,
  });
});
