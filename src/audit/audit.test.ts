import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claude, FIELD, pi, scratch, timeAt } from "../transcripts/logs.testkit.js";
import { readLog } from "../transcripts/read.js";
import { auditLog } from "./audit.js";

const { save } = scratch();
const auditFile = async (path: string) => auditLog(path, await readLog(path));
const audit = (records: object[]) => auditFile(save(records));
const usd = (dollars: number) => expect.closeTo(dollars, 9);

const warm = [pi.header, pi.user("go"), pi.turn({ read: 4000, write: 6000 })];
const level = (thinkingLevel: string) => ({ type: "thinking_level_change", thinkingLevel });
const compaction = { type: "compaction", summary: "s".repeat(400), firstKeptEntryIndex: 2 };

test("a miss reads under 90% of the previous prompt, and turns without usage are passed over", async () => {
  const reading = (read: number) => audit([...warm, pi.turn(), pi.turn({ read, write: 500, input: 11_500 - read })]);
  expect((await reading(9000)).cacheMisses).toEqual([]);
  // Of 2,000 lost tokens, 500 were written at $5 and 1,500 sent uncached at $4, against $0.40 to read them.
  expect((await reading(8000)).cacheMisses).toMatchObject([{ turn: 3, lostTokens: 2000, lostUsd: usd(0.0077) }]);
});

test.each([
  ["compaction", [compaction, level("high")], { seconds: 301, model: "other" }],
  ["model-changed", [level("high")], { seconds: 301, model: "other" }],
  ["idle", [level("high")], { seconds: 301 }],
  ["setting-changed", [level("high")], { seconds: 300 }],
  ["unexplained", [level("high"), level("off")], { seconds: 300 }],
])("the first cause that applies is %s", async (cause, between, options) => {
  const { cacheMisses } = await audit([...warm, ...between, pi.turn({ write: 11_000, ...options })]);
  expect(cacheMisses).toMatchObject([{ cause, lostTokens: 10_000 }]);
});

test("a compaction's saving and costs", async () => {
  const { folds } = await audit([...warm, compaction, pi.turn({ write: 3000, output: 1 }), pi.turn({ read: 3000 })]);
  // 7,000 tokens are not read on two turns. The summariser reads 7,100 at $4 and writes 100 at $20.
  expect(folds).toMatchObject([
    { savedTokens: 7000, savedUsd: usd(0.0056), lostUsd: usd(0.0138), summaryUsd: usd(0.0304), summaryLogged: false },
  ]);
});

describe("with list prices", () => {
  const oneHour = (tokens: number) => ({
    input_tokens: 0,
    cache_creation_input_tokens: tokens,
    cache_creation: { ephemeral_1h_input_tokens: tokens },
  });
  const twoTurns = (seconds: number, between: object = { type: "progress" }, model?: string) =>
    audit([
      claude.line("1", null, claude.user("go", { timestamp: timeAt(0) })),
      claude.line("2", "1", claude.reply("m", claude.text("a"), oneHour(10_000), model)),
      claude.line("3", "2", between),
      claude.line("4", "3", claude.user("on", { timestamp: timeAt(seconds) })),
      claude.line("5", "4", claude.reply("n", claude.text("b"), oneHour(11_000), model)),
    ]);

  test("one-hour writes cost double and outlast a shorter pause", async () => {
    const cacheMisses = [{ cause: "unexplained", lostUsd: usd(0.019) }];
    expect(await twoTurns(1800)).toMatchObject({ costUsd: usd(0.042), cacheMisses });
    expect((await twoTurns(3601)).cacheMisses).toMatchObject([{ cause: "idle" }]);
  });

  test("a prune comes before idleness, with the log's own saving", async () => {
    const prune = { type: "system", subtype: "microcompact_boundary", microcompactMetadata: { tokensSaved: 77 } };
    expect(await twoTurns(3601, prune)).toMatchObject({
      cacheMisses: [{ cause: "prune" }],
      folds: [{ savedTokens: 77 }],
    });
  });

  test("a model without prices has an unknown cost, not none", async () => {
    expect(await twoTurns(1, undefined, "home-made")).toMatchObject({
      costUsd: null,
      cacheMisses: [{ lostUsd: null }],
    });
  });
});

test("usage without cache figures gives no misses and no hit rate", async () => {
  const turn = { role: "assistant", content: "a", usage: { prompt_tokens: 5000 } };
  expect(await audit([turn, turn])).toMatchObject({ cacheMisses: [], cacheHitRate: null });
});

test("warns when output figures are placeholders", async () => {
  const { warnings } = await audit([pi.header, pi.turn({ input: 9, output: 2, text: "word".repeat(2000) })]);
  expect(warnings).toEqual([expect.stringContaining("counts 2 output tokens for replies of about 2000")]);
});

test("a time that no calendar has is treated as missing", async () => {
  const turn = { role: "assistant", model: "gpt-5.4", created: 9e15, usage: { prompt_tokens: 1000 } };
  expect((await audit([turn])).costUsd).toBeGreaterThan(0);
});

describe.skipIf(!FIELD)("real transcripts", () => {
  const real = (file: string) => auditFile(join(FIELD as string, file));

  test("match the independently computed figures", async () => {
    const expected = Object.entries<object>(JSON.parse(readFileSync(join(FIELD as string, "expected.json"), "utf8")));
    expect(expected).toHaveLength(13);
    for (const [file, figures] of expected) expect(await real(file), file).toMatchObject(figures);
  });

  test("show the known misses", async () => {
    const { costUsd, cacheMisses } = await real("pi/large-session.jsonl");
    expect(costUsd).toBeCloseTo(30.33);
    expect(cacheMisses).toHaveLength(37);
    expect(cacheMisses.reduce((sum, miss) => sum + (miss.lostUsd ?? 0), 0)).toBeCloseTo(14.21);
    expect(cacheMisses.filter((miss) => miss.cause === "idle")).toHaveLength(4);
    expect(cacheMisses.filter((miss) => miss.afterUserMessage)).toHaveLength(36);

    const compacted = (await real("pi/before-compaction.jsonl")).cacheMisses;
    expect([compacted.length, compacted.filter((miss) => miss.cause === "compaction").length]).toEqual([13, 2]);

    const [prune] = (await real("claude-code/microcompact-parallel.jsonl")).folds;
    expect(prune).toMatchObject({ kind: "prune", savedTokens: 21_091, nextUsage: { cacheWrite: 108_361 } });
  });
});
