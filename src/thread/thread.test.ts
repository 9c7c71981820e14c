import fc from "fast-check";
import { expect, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { heldToWindow } from "./fold-row.js";
import { lines, onSimulator, PROVIDERS } from "./thread.testkit.js";

const read = (id, size) => toolRound({ id, name: "read_file", input: { path: id } }, { content: lines(id, size) });
const messages = [
  system(lines("rule", 200)),
  user("Read."),
  ...read("a", 300),
  ...read("b", 300),
  ...read("c", 30),
  assistant("Done."),
];
const foldWith = (compactor, more = {}, id = "sim/anthropic") =>
  onSimulator(id, { messages, compactor, ...more }, (thread) => thread.fold());
const keepsEnds = ({ messages: given }) => [given[0], user("A summary."), given.at(-1)];

test("a reported size is the count of what was returned, in the log's scale", async () => {
  const edit = fc.record({
    cut: fc.nat(4000),
    added: fc.nat(50),
    dropped: fc.nat(3),
    scale: fc.constantFrom(1, 1.25, 1.7),
  });
  const property = fc.asyncProperty(fc.constantFrom(...PROVIDERS), edit, async (id, { cut, added, dropped, scale }) => {
    const seen = {};
    function compactor({ messages: given }) {
      const kept = given
        .slice(2 + 2 * dropped)
        .map((message) =>
          message.role === "tool" ? { ...message, content: `${message.content.slice(cut)}.` } : message,
        );
      Object.assign(seen, { given, returned: [given[0], user(`Summary. ${lines("summary", added)}`), ...kept] });
      return seen.returned;
    }
    const { row, next } = await foldWith(compactor, { tokenScale: scale }, id);
    const [before, after] = [seen.given, seen.returned].map((counted) => Math.round(countTokens(counted) * scale));
    expect(next.messages).toEqual(seen.returned);
    expect(row).toMatchObject({ transcriptTokens: before, tokensBefore: before, tokensAfter: after });
    expect(row.outcome).toBe(after < before ? "folded" : "not-smaller");
  });
  await fc.assert(property, { seed: 21, numRuns: 40 });
});

test("a new cache key is no fold, and is billed as the break that it is", async () => {
  const rekeys = ({ messages: given }) => ({ messages: given, options: { cacheKey: "new" } });
  const { row, next } = await foldWith(rekeys, {}, "sim/openai");
  expect(row).toMatchObject({ outcome: "declined", tokensAfter: row.tokensBefore, summary: "" });
  expect(row.rewriteTokens).toBeGreaterThan(row.tokensBefore);
  expect(next.options.cacheKey).toBe("new");
  expect((await foldWith(() => undefined, {}, "sim/openai")).row).toMatchObject({ rewriteTokens: 0, costUsd: 0 });
});

test("the compactor is given sizes in its own tokens, its last state and, if asked, the whole transcript", async () => {
  const inputs = [];
  function compactor(input) {
    inputs.push(input);
    return { messages: keepsEnds(input), state: inputs.length };
  }
  const setup = { messages, compactor, window: 30_000, target: 6000, tokenScale: 1.5 };
  const rows = await onSimulator("sim/anthropic", setup, async (thread) => {
    const folds = [await thread.fold(), await thread.fold()];
    thread.generation = 2;
    return [...folds, await thread.fold("transcript")].map(({ row }) => row);
  });
  expect(inputs.map(({ messages: given, state, window, target }) => [given.length, state, window, target])).toEqual([
    [9, undefined, 20_000, 4000],
    [3, 1, 20_000, 4000],
    [9, 2, 20_000, 4000],
  ]);
  expect(
    rows.map(({ fold, generation, target, outcome, summary }) => [fold, generation, target, outcome, summary]),
  ).toEqual([
    [1, 1, 6000, "folded", "A summary."],
    [2, 1, 6000, "declined", ""],
    [3, 2, 6000, "folded", "A summary."],
  ]);
});

test("without a target, a fold is asked for half of the context, or of a smaller window", async () => {
  const { row } = await foldWith(keepsEnds, { tokenScale: 2 });
  expect(row.target).toBe(row.tokensBefore / 2);
  expect((await foldWith(keepsEnds, { window: 3000 })).row.target).toBe(1500);
});

test("a fold that fails leaves the context as it was, and nothing shows the nonce", async () => {
  const failed = await foldWith(({ messages: [prompt] }) => Promise.reject(new Error(prompt.content.split("\n")[0])));
  expect(failed.row).toMatchObject({ outcome: "failed", error: "Session [nonce].", summary: "", rewriteTokens: 0 });
  const invalid = await foldWith(({ messages: given }) => given.slice(0, 3));
  expect([invalid.outcome, invalid.messages.length, invalid.next.messages.length]).toEqual(["invalid", 3, 9]);
  expect([invalid.tokensAfter, invalid.row.tokensAfter]).toEqual([invalid.tokensBefore, invalid.tokensBefore]);
  const quoting = ({ messages: [prompt] }) => [prompt, user(prompt.content.split("\n")[0]), user("Job 17.")];
  expect((await foldWith(quoting, { masks: [/Job \d+/] })).row.summary).toMatch(/^Session \[nonce]\.\n\D+$/);
});

test("where the provider compacts, it counts the result, unless the scenario sends its own turns", async () => {
  const setup = {
    messages: [...messages, user("More."), ...read("d", 9), ...read("e", 9), assistant("Done.")],
    target: 3000,
  };
  const compactor = builtInCompactor("tool-clearing");
  await onSimulator("sim/anthropic", { ...setup, compactor }, async (thread, run) => {
    for (const { row } of [await thread.fold(), await thread.fold()]) {
      expect(row.outcome).toBe("folded");
      expect(row.tokensAfter).toBeLessThan(row.tokensBefore / 2);
    }
    expect(run.finish("test", {}).notes).toEqual([expect.stringContaining("its own count")]);
  });
  expect((await foldWith(compactor, { ...setup, target: 50_000 })).row.outcome).toBe("not-smaller");
  const { row } = await foldWith(compactor, { ...setup, sendsOwnTurns: true });
  expect(row.tokensAfter).toBe(row.tokensBefore);
  expect((await foldWith(builtInCompactor("native", { tailTokens: 100 }), {}, "sim/openai")).row.summary).toContain(
    "[an opaque summary]",
  );
});

test("a call that does not fit the window is an overflow, even if the provider answered it", async () => {
  async function compactor(input) {
    for (const [count, maxOutputTokens] of [
      [9, 100],
      [4, 9000],
      [2, 100],
    ])
      await input.model.complete({ messages: [user(lines("call", count * 50))], maxOutputTokens });
    return keepsEnds(input);
  }
  const { row } = await foldWith(compactor);
  expect(row).toMatchObject({
    outcome: "folded",
    largestCall: expect.closeTo(countTokens([user(lines("call", 200))]), -2),
    largestCallBudget: 9000,
  });
  expect(heldToWindow(row, row.largestCall + 9000)).toBe(row);
  expect(heldToWindow(row, row.largestCall + 8999)).toMatchObject({
    outcome: "overflow",
    error: expect.stringContaining("budget of 9,000"),
  });
});

test("probes are asked on the context as it is, or as an earlier fold left it", async () => {
  const probes = [{ id: "a", question: "Which?", accept: ["x"] }];
  await onSimulator("sim/anthropic", { messages, compactor: keepsEnds }, async (thread) => {
    const after = await thread.fold();
    // A result that answers no call makes the simulator refuse whatever request holds it.
    thread.append([{ role: "tool", toolCallId: "none", content: "x" }]);
    expect([...(await thread.ask(probes, { after })).keys()]).toEqual(["a"]);
    await expect(thread.ask(probes)).rejects.toThrow("none");
  });
});
