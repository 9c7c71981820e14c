import { HORIZON_TURNS } from "../../probes/mining/cuts.js";
import type { Origin } from "../../probes/mining/uses.js";
import { VALUE_KINDS, type ValueKind } from "../../probes/mining/values.js";
import { median, medianInterval } from "../../stats/median.js";
import { pooledRate, type Rate, rateOf } from "../../stats/rate.js";
import { sum } from "../../stats/sum.js";
import type { CompactionLoss, FileLosses, UsedValue } from "./losses.js";
import type { RereadCost } from "./rereads.js";

/** Over all files, of the compactions with a full horizon. Intervals are 95%, with the log as the unit. */
export interface PooledLosses {
  evidence: "logged";
  logs: number;
  compactions: number;
  /** Compactions that are left out because fewer than 30 turns follow. */
  shortHorizon: number;
  /** Those of `compactions` whose summary cannot be read. Their values count only if no summary can. */
  unreadable: number;
  used: number;
  inSummary: number | null;
  shares: Record<"all" | Origin | ValueKind, Rate>;
  /** Medians. */
  rereadTokens: number | null;
  rereadUsd: number | null;
  rereadInterval: [number, number] | null;
  controls: number;
  controlRereadTokens: number | null;
  controlRereadUsd: number | null;
  controlRereadInterval: [number, number] | null;
  /** Of the logs that have both, those whose median after a compaction is above that of their controls. */
  logsRereadingMore: Rate;
}

export function hasFullHorizon({ horizonTurns }: CompactionLoss): boolean {
  return horizonTurns === HORIZON_TURNS;
}

/** The logs that have a compaction of their own with a full horizon, with only those compactions. */
export function measuredLogs(files: readonly FileLosses[]): FileLosses[] {
  return files
    .map((file) => ({ ...file, compactions: file.compactions.filter((loss) => hasFullHorizon(loss) && !loss.copied) }))
    .filter(({ compactions }) => compactions.length > 0);
}

export function medianCost(costs: readonly RereadCost[], figure: keyof RereadCost): number | null {
  return median(costs.flatMap((cost) => cost[figure] ?? []));
}

export function poolLosses(files: readonly FileLosses[]): PooledLosses {
  const logs = measuredLogs(files);
  const [compactions, controls] = [logs.flatMap((log) => log.compactions), logs.flatMap((log) => log.controls)];
  const share = (counts: (value: UsedValue) => boolean): Rate =>
    pooledRate(
      logs.map((log) => {
        const known = log.compactions
          .flatMap(({ values }) => values)
          .filter((value) => value.inSummary !== null && counts(value));
        return { hits: known.filter((value) => value.inSummary).length, total: known.length };
      }),
    );
  const all = share(() => true);
  const byKind = Object.fromEntries(VALUE_KINDS.map((kind) => [kind, share((value) => value.kind === kind)]));
  const unreadable = compactions.filter(({ inSummary }) => inSummary === null).length;
  const noneReadable = unreadable > 0 && unreadable === compactions.length;
  const interval = (side: "compactions" | "controls"): [number, number] | null =>
    medianInterval(logs.map((log) => log[side].map(({ rereadTokens }) => rereadTokens)));
  const controlled = logs.filter((log) => log.controls.length > 0);
  const tokens = (costs: readonly RereadCost[]): number => medianCost(costs, "rereadTokens") ?? 0;
  return {
    evidence: "logged",
    logs: logs.length,
    compactions: compactions.length,
    shortHorizon: files.flatMap((file) => file.compactions).filter((loss) => !hasFullHorizon(loss) && !loss.copied)
      .length,
    unreadable,
    used: noneReadable ? sum(compactions.map(({ used }) => used)) : all.total,
    inSummary: noneReadable ? null : all.hits,
    shares: {
      all,
      said: share(({ origin }) => origin === "said"),
      tool: share(({ origin }) => origin === "tool"),
      ...(byKind as Record<ValueKind, Rate>),
    },
    rereadTokens: medianCost(compactions, "rereadTokens"),
    rereadUsd: medianCost(compactions, "rereadUsd"),
    rereadInterval: interval("compactions"),
    controls: controls.length,
    controlRereadTokens: medianCost(controls, "rereadTokens"),
    controlRereadUsd: medianCost(controls, "rereadUsd"),
    controlRereadInterval: interval("controls"),
    logsRereadingMore: rateOf({
      hits: controlled.filter((log) => tokens(log.compactions) > tokens(log.controls)).length,
      total: controlled.length,
    }),
  };
}
