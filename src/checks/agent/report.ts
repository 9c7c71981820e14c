import { groupBy } from "../../group.js";
import { breakName, describeBreak, describeCauses } from "../../serve/break-text.js";
import type { CacheBreak } from "../../serve/watcher.js";
import { formatTokens, right, terminalTable } from "../../text/format.js";
import type { CheckReport } from "../report.js";
import { cacheOf, pricingOf } from "./cache.js";
import { type ObservedAgent, sizeAfter, sizeBefore } from "./observe.js";

const FOLDS_SHOWN = 8;

export interface AgentReport extends CheckReport {
  /** Sizes are o200k counts of whole requests, tools included. */
  folds: {
    turn: number;
    request: number;
    midTurn: boolean;
    tokensBefore: number;
    tokensAfter: number;
    summaryCalls: number;
  }[];
  /** The model whose cache rules and prices `cacheBreaks` are simulated with. */
  pricedAs: string;
  cacheBreaks: CacheBreak[];
}

export function agentFigures(agent: ObservedAgent): Omit<AgentReport, keyof CheckReport> {
  const profile = pricingOf(agent);
  return {
    folds: agent.folds.map((fold) => ({
      turn: fold.place.turn,
      request: fold.place.request,
      midTurn: fold.place.midTurn,
      tokensBefore: sizeBefore(fold),
      tokensAfter: sizeAfter(fold),
      summaryCalls: fold.calls.length,
    })),
    pricedAs: `${profile.provider}/${profile.name}`,
    cacheBreaks: cacheOf(agent).breaks,
  };
}

/** Where the agent folded and what broke its cache, as text. */
export function describeAgent({ folds, cacheBreaks, pricedAs }: AgentReport): string[] {
  const table = terminalTable({
    columns: right("Compaction", "Turn", "Request", "Tokens before", "Tokens after", "Summary calls"),
    rows: folds
      .slice(0, FOLDS_SHOWN)
      .map(({ turn, request, tokensBefore, tokensAfter, summaryCalls }, index) =>
        [index + 1, turn, request, tokensBefore, tokensAfter, summaryCalls].map(formatTokens),
      ),
  });
  const firsts = [...groupBy(cacheBreaks, breakName).values()].map(([first]) => first);
  const more = folds.length > FOLDS_SHOWN ? `\nAnd ${folds.length - FOLDS_SHOWN} more.` : "";
  return [
    ...(folds.length > 0 ? [table + more] : []),
    ...(cacheBreaks.length > 0
      ? [`Cache breaks, simulated for ${pricedAs}:\n${describeCauses(cacheBreaks).join("\n")}`]
      : []),
    ...firsts.filter(({ cause }) => cause !== "fold").map(describeBreak),
  ];
}
