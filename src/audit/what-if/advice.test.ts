import { expect, test } from "vitest";
import { auditText } from "../../report/audit/terminal.js";
import { claude, pi, scratch, timeAt } from "../../transcripts/logs.testkit.js";
import { agentOf } from "../agents/agents.js";
import { auditPaths } from "../report.js";
import { choose, type TradeOff } from "./advice.js";
import { type RereadCharge, rereadCharge, rereadTokensAfter } from "./forgetting.js";
import { whatIf } from "./what-if.js";

/** A Claude Code session whose prompt grows by 1,000 tokens a turn from 40,000, and is compacted to 55,000 at 160,000. */
function session(name: string, { turns = 300, pause = 10 } = {}) {
  const lines: object[] = [];
  let [seconds, prompt, read] = [0, 40_000, 0];
  for (let turn = 0; turn < turns; turn++) {
    if (prompt > 160_000) {
      seconds += 60;
      lines.push({
        type: "system",
        subtype: "compact_boundary",
        compactMetadata: { trigger: "auto" },
        timestamp: timeAt(seconds),
      });
      lines.push(claude.user(name.padEnd(12_000), { isCompactSummary: true, timestamp: timeAt(seconds) }));
      [prompt, read] = [55_000, 40_000];
    }
    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: prompt - read,
      output_tokens: 50,
    };
    lines.push(claude.reply(`${name}${turn}`, claude.call(`${name}${turn}`), usage, "claude-opus-4-5"));
    const gap = turn % 10 === 9 ? pause : 10;
    seconds += gap;
    lines.push({ ...claude.result(`${name}${turn}`, "ok"), timestamp: timeAt(seconds) });
    [read, prompt] = [gap > 300 ? 0 : prompt, prompt + 1000];
  }
  return lines.map((line, at) => claude.line(`${at}`, at ? `${at - 1}` : null, line));
}

function folderOf(...logs: object[][]) {
  const { folder, save } = scratch();
  for (const [at, log] of logs.entries()) save(log, `${at}.jsonl`);
  return folder;
}
const busy = folderOf(session("a"), session("b"));
const pausing = folderOf(session("a", { pause: 900 }), session("b", { pause: 900 }));
const short = folderOf(session("a", { turns: 20 }), session("b", { turns: 20 }), [pi.header, pi.user("No usage.")]);

test("advises a trigger with its dollars, compactions and waiting, measured from the bill that is shown", async () => {
  const { report } = await auditPaths([busy], { whatIf: true, losses: true });
  const { advice, tradeOffs, files } = report;
  // 81 turns pass 120,000 tokens, and each 66 more pass it again. That is 4 compactions a log, and 110,000 would take 5.
  expect(advice).toMatchObject({
    triggerTokens: 120_000,
    lifetime: null,
    folds: 8,
    foldsBefore: 4,
    extraWaitSeconds: 240,
  });
  expect(advice?.settings).toEqual([
    {
      agent: "claude-code",
      version: "2.1.358",
      file: "~/.claude/settings.json",
      text: '{ "autoCompactWindow": 153000 }',
    },
  ]);
  expect(tradeOffs?.options.find(({ policy }) => policy === "as recorded")?.costUsd).toBe(2 * (files[0]?.costUsd ?? 0));
  const text = auditText(report, true);
  expect(text).toMatch(
    /Compact at 120,000 tokens\. That would save \$\d.*8 compactions in place of 4, and 4 min 0 s more waiting/,
  );
  expect(text).toContain("Claude Code compacts 33,000 tokens below the window that it is given.");
  expect(text.split("\n").length).toBeLessThan(40);
});

test("the logs' own trigger gives back their own compactions and bill", async () => {
  const { policies, billedUsd } = await whatIf(busy, { triggerTokens: 160_000 });
  const own = policies.find(({ policy }) => policy === "your sizes");
  expect(own?.compactions).toBe(4);
  expect(Math.abs(own?.savedUsd ?? 1) / billedUsd).toBeLessThan(0.002);
});

test("with no compactions to add, only the cache's lifetime is advised, or nothing", async () => {
  expect((await whatIf(pausing, { maxAddedCompactions: 0 })).advice).toMatchObject({
    lifetime: "long",
    lifetimeSeconds: 3600,
    folds: 4,
  });
  expect((await whatIf(short, { maxAddedCompactions: 0 })).advice).toBeNull();
});

test("changing nothing is an answer, and a folder's other files are named", async () => {
  expect((await whatIf(short)).warnings).toEqual([
    expect.stringContaining("2.jsonl: no what-if, because the log has no usage"),
  ]);
  const { report } = await auditPaths([short], { whatIf: true });
  expect(auditText(report, true)).toContain(
    "Change nothing. No other trigger or cache lifetime would save 3% of the bill.",
  );
});

test("dropping a summary call that the bill leaves out saves nothing", async () => {
  const { policies } = await whatIf("queue-migration");
  const [recorded, none] = ["as recorded", "no maintenance"].map((name) =>
    policies.find(({ policy }) => policy === name),
  );
  expect(none?.savedUsd).toBeCloseTo(
    (recorded?.costUsd ?? 0) - (recorded?.summariesUsd ?? 0) - (none?.costUsd ?? 0),
    9,
  );
});

test("a policy that saves on one half alone is not advised", () => {
  const option = (policy: string, folds: number) => ({ policy, folds, triggerTokens: 1, lifetime: null }) as TradeOff;
  const lucky = { option: option("lucky", 2), savedUsd: [30, 0] };
  const steady = { option: option("steady", 1), savedUsd: [29.5, 20] };
  expect(choose([lucky], [100, 90])).toMatchObject({
    chosen: undefined,
    confirmation: { confirmedOn: { savedShare: 0 } },
  });
  expect(choose([lucky, steady], [100, 90]).chosen?.policy).toBe("steady");
});

test("a shorter tail or summary than the agent's own is paid for in re-reads", () => {
  const logged: RereadCharge = {
    ...rereadCharge([]),
    source: "logged",
    tokens: 1000,
    tokensByTail: [800, 600, 400, 200, 0],
  };
  const usual = { tailTokens: 20_000, summaryTokens: 3000 };
  const tokens = (sizes: object) => rereadTokensAfter(logged, { ...usual, ...sizes }, usual);
  expect([{}, { tailTokens: 27_500 }, { tailTokens: 0 }, { summaryTokens: 100 }].map(tokens)).toEqual([
    1000,
    500,
    1000 + 2466 - 918,
    3900,
  ]);
});

test("no tail and a summary of 100 tokens do not beat the agent's own sizes", async () => {
  const { policies, tradeOffs } = await whatIf(busy, { triggerTokens: 120_000, tailTokens: 0, summaryTokens: 100 });
  const [own, usual] = ["your sizes", "compact at 120k"].map((name) => policies.find(({ policy }) => policy === name));
  expect(own?.costUsd).toBeGreaterThan(usual?.costUsd ?? Number.NaN);
  expect(tradeOffs.ownSettings).toEqual([]);
});

test("no setting is printed that the agent would ignore", async () => {
  expect((await whatIf(short, { triggerTokens: 60_000 })).tradeOffs.ownSettings).toEqual([]);
  expect((await whatIf(short, { triggerTokens: 900_000 })).tradeOffs.ownSettings).toEqual([]);
  const codexOn = (provider: string) =>
    agentOf("codex").instruction?.("More.", [{ provider, model: "gpt-5.4", peakTokens: 0 }]);
  expect([codexOn("openai")?.length, codexOn("ollama")?.length]).toEqual([0, 1]);
  expect(agentOf("opencode").trigger?.(90_000, [{ provider: "p", model: "home-made", peakTokens: 100_000 }])).toEqual(
    [],
  );
});
