import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compaction, idle, round } from "../../probes/mining/session.testkit.js";
import { auditText } from "../../report/audit/terminal.js";
import { codex, FIELD, pi, scratch } from "../../transcripts/logs.testkit.js";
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

test("a control folds all but 20,000 tokens, and stays clear of a compaction's horizon", async () => {
  const start = [...before, ...idle(2, 21_000), ...round("read", { path: "a.ts" }, SOURCE.slice(0, 3).join("\n"))];
  const { files, losses } = await audit([
    save([...start, ...idle(39), compaction("s"), ...idle(2, 21_000), ...idle(50)]),
  ]);
  expect(files[0]?.losses?.controls.map(({ turn, rereadTokens }) => [turn, rereadTokens])).toEqual([
    [4, 30],
    [14, 0],
  ]);
  expect(losses).toMatchObject({ controlRereadTokens: 15, logsRereadingMore: { hits: 0, total: 1 } });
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
    /name kept, content lost; the user pointed to it at line 9.*short.jsonl:8 \(3 turns\)/s,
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
  expect(auditText(await audit([save(session)], true))).toContain("dropped by every other policy");
});

describe.skipIf(!FIELD)("real transcripts", () => {
  test("the reference charge is what the public sessions give", async () => {
    const { losses, files } = await audit([join(FIELD as string, "../sessions")], true);
    expect(losses).toMatchObject({ compactions: 26, shares: { all: { rate: expect.closeTo(0.42, 1) } } });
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
