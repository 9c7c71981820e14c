import { groupBy } from "../../group.js";
import { resolveProfile } from "../../models/resolve.js";
import { describeBreak, describeCauses } from "../../serve/break-text.js";
import { profileOfName } from "../../serve/profile.js";
import { type CacheBreak, createWatcher } from "../../serve/watcher.js";
import { formatTokens, right, terminalTable } from "../../text/format.js";
import type { CheckReport } from "../report.js";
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

export function agentFigures({ requests, folds }: ObservedAgent): Omit<AgentReport, keyof CheckReport> {
  const { api = "chat", model = "" } = requests.find(({ kind }) => kind === "working") ?? {};
  const named = profileOfName(model, api);
  const profile = named.prices ? named : resolveProfile(api === "messages" ? "sim/anthropic" : "sim/openai");
  const watcher = createWatcher();
  return {
    folds: folds.map((fold) => ({
      turn: fold.place.turn,
      request: fold.place.request,
      midTurn: fold.place.midTurn,
      tokensBefore: sizeBefore(fold),
      tokensAfter: sizeAfter(fold),
      summaryCalls: fold.calls.length,
    })),
    pricedAs: `${profile.provider}/${profile.name}`,
    cacheBreaks: requests.flatMap(
      ({ number, api, body }) => watcher.send({ number, api, body, profile }).cacheBreak ?? [],
    ),
  };
}

/** Where the agent folded and what broke its cache, as text. */
export function describeAgent({ folds, cacheBreaks, pricedAs }: AgentReport): string[] {
  const table = terminalTable({
    columns: right("Fold", "Turn", "Request", "At", "To", "Summary calls"),
    rows: folds
      .slice(0, FOLDS_SHOWN)
      .map(({ turn, request, tokensBefore, tokensAfter, summaryCalls }, index) =>
        [index + 1, turn, request, tokensBefore, tokensAfter, summaryCalls].map(formatTokens),
      ),
  });
  const firsts = [...groupBy(cacheBreaks, ({ cause }) => cause).values()].map(([first]) => first);
  const more = folds.length > FOLDS_SHOWN ? `\nAnd ${folds.length - FOLDS_SHOWN} more.` : "";
  return [
    ...(folds.length > 0 ? [table + more] : []),
    ...(cacheBreaks.length > 0
      ? [`Cache breaks, simulated for ${pricedAs}:\n${describeCauses(cacheBreaks).join("\n")}`]
      : []),
    ...firsts.filter(({ cause }) => cause !== "fold").map(describeBreak),
  ];
}
