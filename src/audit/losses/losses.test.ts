import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compaction, idle, round } from "../../probes/mining/session.testkit.js";
import { auditText } from "../../report/audit/terminal.js";
import { claude, codex, FIELD, pi, scratch, timeAt } from "../../transcripts/logs.testkit.js";
import { auditPaths } from "../report.js";

const { save } = scratch();
const audit = async (paths: string[], whatIf = false) => (await auditPaths(paths, { losses: true, whatIf })).report;

/** Ten lines of 40 characters, which is 100 tokens. */
const SOURCE = Array.from({ length: 10 }, (_, n) => `export const retryBudget = ${n}; //`.padEnd(40, "x"));
const numbered = SOURCE.map((line, n) => `${n + 1}\t${line}`).join("\n");
const before = [
  pi.header,
  pi.user("Deploy with --canary-share, never to oldCluster."),
  ...round("read", { path: "src/queue.ts" }, SOURCE.join("\n")),
  ...round("bash", { command: "git log" }, "4f2a9c1 by keptAuthor"),
  pi.user("Ask keptAuthor."),
];
const after = [
  pi.user("Look at queue.ts again, and mind oldCluster."),
  ...round("read", { path: "src/queue.ts" }, numbered),
  ...round("read", { path: "src/queue.ts" }, numbered),
  ...round("bash", { command: "ship --canary-share retryBudget 4f2a9c1 oldCluster keptAuthor brandNew" }, "ok"),
];
const session = [...before, compaction("Edit queue.ts, then use --canary-share.", 6), ...after, ...idle(27)];

test("says what the summary held, what came back and where", async () => {
  const { files, losses } = await audit([save(session)]);
  const [loss] = files[0]?.losses?.compactions ?? [];
  expect(loss).toMatchObject({ line: 8, turn: 3, horizonTurns: 30, used: 5, inSummary: 2, fetchedAgain: 1 });
  expect(
    loss?.values.map(({ value, origin, inSummary, givenAgain }) => [value, origin, inSummary, givenAgain]),
  ).toEqual([
    ["queue.ts", "tool", true, { by: "message", turn: 2, line: 9 }],
    ["--canary-share", "said", true, null],
    ["retryBudget", "tool", false, { by: "result", turn: 3, line: 11 }],
    ["4f2a9c1", "tool", false, null],
    ["oldCluster", "said", false, { by: "message", turn: 2, line: 9 }],
  ]);
  // Only the first read is the compaction's doing: written at $5, carried by 28 turns at $0.40, and one request.
  const usd = expect.closeTo((100 * (5 + 28 * 0.4) + 10_100 * 0.4 + 100 * 20) / 1e6, 9);
  expect(loss?.rereads).toEqual([
    { target: "src/queue.ts", turn: 3, line: 11, reads: 1, tokens: 100, usd, namedInSummary: true, askedAt: 9 },
  ]);
  expect(losses).toMatchObject({ compactions: 1, used: 5, inSummary: 2, rereadTokens: 100, controlRereadTokens: null });
});

test("old text counts whichever tool returns it, except around an edit", async () => {
  const tokensAfter = async (...calls: object[][]) =>
    (await audit([save([...before, compaction("s"), ...calls.flat()])])).files[0]?.losses?.compactions[0]?.rereadTokens;
  expect(await tokensAfter(round("TaskOutput", { task_id: "7" }, numbered))).toBe(100);
  expect(
    await tokensAfter(round("search_replace", { file_path: "a.ts", old_string: "a", new_string: "b" }, numbered)),
  ).toBe(0);
});

describe("Claude Code", () => {
  const usage = (read: number, write: number) => ({
    input_tokens: 0,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: write,
  });
  const call = (id: string, name: string, input: object, result: string, tokens = usage(90_000, 0)) => [
    claude.reply(id, { type: "tool_use", id, name, input }, tokens),
    { ...claude.result(id, result), timestamp: timeAt(id === "a" ? 0 : 70) },
  ];
  const read = (id: string, tokens?: ReturnType<typeof usage>) =>
    call(id, "Read", { file_path: "/r/queue.ts" }, numbered, tokens);
  const lossWith = async (...later: object[]) => {
    const boundary = { type: "system", subtype: "compact_boundary", timestamp: timeAt(66) };
    const lines = [...read("a"), boundary, claude.user("s".repeat(4000), { isCompactSummary: true }), ...later];
    const report = await audit([save(lines.map((line, at) => claude.line(`${at}`, at ? `${at - 1}` : null, line)))]);
    return { ...report.files[0]?.losses?.compactions[0], pooled: report.losses, text: auditText(report, true) };
  };

  test("a compaction costs a wait, a summary that reads the cache, and a miss", async () => {
    // Haiku reads at $0.10, takes the unsent result of 109 tokens and its call at $1, writes at $1.25 and outputs at $5.
    const summaryUsd = (90_000 * 0.1 + 116 + 1000 * 5) / 1e6;
    const cacheMissUsd = (20_000 * (1.25 - 0.1)) / 1e6;
    const { pooled, text } = await lossWith(...read("b", usage(10_000, 20_000)));
    expect(pooled).toMatchObject({ waitSeconds: 66, costUsd: expect.closeTo(summaryUsd + cacheMissUsd, 5) });
    expect(text).toContain("The compaction made you wait 1 min 6 s and cost about $0.0371.");
  });

  test("a read before an edit is shown apart", async () => {
    const edit = call("c", "Edit", { file_path: "/r/queue.ts", old_string: "a", new_string: "b" }, "ok");
    expect(await lossWith(...read("b"), ...edit)).toMatchObject({ rereadTokens: 100, rereadBeforeEditTokens: 100 });
    expect(await lossWith(...read("b"))).toMatchObject({ rereadTokens: 100, rereadBeforeEditTokens: 0 });
  });

  test("a file that it attaches again is not lost", async () => {
    const attached = {
      type: "attachment",
      attachment: { type: "file", content: { file: { content: SOURCE.join("\n") } } },
    };
    const later = [...call("b", "Bash", { command: "grep retryBudget" }, "ok"), ...read("c")];
    expect(await lossWith(...later)).toMatchObject({ values: [{ value: "retryBudget" }, {}], rereadTokens: 100 });
    expect(await lossWith(attached, ...later)).toMatchObject({ values: [{ value: "queue.ts" }], rereadTokens: 0 });
  });
});

test("an encrypted summary gives re-reads and no share", async () => {
  const read = [
    codex.item({ type: "function_call", call_id: "c", name: "exec_command", arguments: '{"cmd":"cat queue.ts"}' }),
    codex.item({ type: "function_call_output", call_id: "c", output: SOURCE.join("\n") }),
  ];
  const compacted = codex.line("compacted", { message: "", replacement_history: [{ type: "compaction" }] });
  const report = await audit([save([...read, compacted, ...Array(30).fill(read).flat(), compacted])]);
  expect(report.files[0]?.losses?.compactions[1]).toMatchObject({ rereadTokens: 0, rereadUsd: null });
  expect(report.losses).toMatchObject({ compactions: 1, used: 1, inSummary: null, rereadTokens: 100, rereadUsd: null });
  expect(auditText(report)).toContain("unknown for 2 compactions: it is encrypted");
});

test("logs with no compaction, a short horizon or damage are explained, and the rest are scored", async () => {
  const [none, short] = [save(before, "none.jsonl"), save([...before, compaction("s"), ...after], "short.jsonl")];
  expect(auditText(await audit([none]))).toContain("No compaction is logged");
  const report = await audit([none, short, save("\0\0", "damaged.jsonl"), save(session)]);
  expect(report.losses).toMatchObject({ compactions: 1, shortHorizon: 1, used: 5 });
  expect(report.skipped).toHaveLength(1);
  expect(auditText(report)).toMatch(
    /short.jsonl:8 \(3 turns\).*name kept, content lost; the user pointed to it at line 9/s,
  );
});

test("a session that was copied into a second file counts once", async () => {
  const { losses } = await audit([save(session), save([...session, ...idle(5)], "resumed.jsonl")]);
  expect(losses).toMatchObject({ logs: 1, compactions: 1, used: 5 });
});

test("the what-if charges what all the logs show, and else the reference", async () => {
  const none = save(before, "none.jsonl");
  const chargeOf = async (paths: string[]) => (await audit(paths, true)).files[0]?.whatIf?.rereadCharge;
  expect(await chargeOf([none, save(session)])).toMatchObject({ source: "logged", tokens: 100, requests: 1 });
  expect(await chargeOf([none])).toMatchObject({ source: "reference" });
});

describe.skipIf(!FIELD)("real transcripts", () => {
  test("the reference charge is what the public sessions give", async () => {
    const { losses, files } = await audit([join(FIELD as string, "../sessions")], true);
    expect(losses).toMatchObject({
      compactions: 26,
      waitSeconds: expect.closeTo(66, 0),
      shares: { all: { rate: expect.closeTo(0.42, 1) } },
    });
    const reference = (await audit([save(before)], true)).files[0]?.whatIf?.rereadCharge;
    expect(files[0]?.whatIf?.rereadCharge).toEqual({ ...reference, source: "logged" });
  }, 120_000);

  test("finds the two files that the user had to point out again", async () => {
    const { files } = await audit([join(FIELD as string, "pi/before-compaction.jsonl")]);
    expect(files[0]?.losses?.compactions[0]?.rereads.slice(0, 2)).toMatchObject([
      { target: expect.stringMatching(/tui-renderer.ts$/), namedInSummary: true, askedAt: 375 },
      { target: expect.stringMatching(/refactor.md$/), namedInSummary: true, askedAt: 371 },
    ]);
  });
});
