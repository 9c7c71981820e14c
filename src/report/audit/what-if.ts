import type { AuditReport } from "../../audit/report.js";
import type { Advice, TradeOff } from "../../audit/what-if/advice.js";
import type { RereadCharge } from "../../audit/what-if/forgetting.js";
import { formatTokens, formatUsd, plural } from "../../text/format.js";
import { type Block, note, type Section, table } from "../blocks.js";
import { columns, sumOf } from "./parts.js";

const BAR_WIDTH = 12;

export function tradeOffTable(options: readonly TradeOff[], advice: Advice | null): Block[] {
  const most = Math.max(...options.map(({ savedUsd }) => savedUsd));
  const rows = options.map(({ policy, costUsd, savedUsd, folds, extraWaitSeconds, fitsWindow }) => [
    `${policy}${policy === advice?.policy ? " (advised)" : ""}${fitsWindow ? "" : " (outgrows the window)"}`,
    formatTokens(folds),
    formatTokens(extraWaitSeconds / 60),
    formatUsd(costUsd),
    formatUsd(savedUsd),
    savedUsd > 0 ? "█".repeat(Math.round((BAR_WIDTH * savedUsd) / most)) : "",
  ]);
  return table("", [...columns(1, "Policy", "Compactions", "More waiting, min", "Bill", "Saved"), { title: "" }], rows);
}

function chargeNote({ source, compactions, tokens, requests }: RereadCharge): string {
  const origin =
    source === "logged"
      ? `as they did after ${plural(compactions, "compaction")} here`
      : `as they did after ${compactions} compactions in public Claude Code sessions`;
  return `Each added compaction makes the agent's re-reads grow by ${formatTokens(tokens)} tokens and ${requests} requests, ${origin}. A longer tail adds less.`;
}

export function policiesSection({ files, tradeOffs, advice = null }: AuditReport): Section | undefined {
  const results = files.flatMap((file) => file.whatIf ?? []);
  const [first] = results;
  if (!first || !tradeOffs) return undefined;
  const [replayed, billed] = [sumOf(results, (one) => one.replayedUsd), sumOf(results, (one) => one.billedUsd)];
  const notes = [
    `A compaction leaves a prompt of about ${formatTokens(tradeOffs.afterCompaction.tokens)} tokens.`,
    chargeNote(first.rereadCharge),
    "Beyond that, this assumes that the agent would have acted the same with less context.",
    "The two ways to prune are added to the log's own compactions. They are never advised, since they take a change of code.",
    `As a check, replaying the logs as recorded gives ${formatUsd(replayed)} for turns that were billed ${formatUsd(billed)}.`,
  ];
  return {
    title: "Every policy (simulated)",
    blocks: [...tradeOffTable(tradeOffs.options, advice), ...notes.map(note)],
  };
}
