import { HORIZON_TURNS } from "../../probes/mining/cuts.js";
import type { Origin } from "../../probes/mining/uses.js";
import { VALUE_KINDS, type ValueKind } from "../../probes/mining/values.js";
import { median, medianInterval } from "../../stats/median.js";
import { type Count, countOf, pooledRate, type Rate, rateOf } from "../../stats/rate.js";
import { sum } from "../../stats/sum.js";
import type { Aftermath, CompactionLoss, FileLosses, UsedValue } from "./losses.js";
import { PLACE_KINDS, type PlaceKind } from "./places.js";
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
  /** Medians. The first three are of all compactions, whatever follows them, and the wait of the automatic ones. */
  waitSeconds: number | null;
  summaryUsd: number | null;
  cacheMissUsd: number | null;
  /** The share of `rereadUsd` that goes on the tokens beyond the controls'. */
  extraRereadUsd: number | null;
  /** The sum of those three. */
  costUsd: number | null;
  rereadBeforeEditTokens: number | null;
  controlRereadBeforeEditTokens: number | null;
  rereadTokens: number | null;
  rereadUsd: number | null;
  rereadInterval: [number, number] | null;
  controls: number;
  controlRereadTokens: number | null;
  controlRereadUsd: number | null;
  controlRereadInterval: [number, number] | null;
  /** Of the logs that have both, those whose median after a compaction is above that of their controls. */
  logsRereadingMore: Rate;
  /** For each kind of place to look, how many of all compactions and of all control points have one after them. */
  places: { kind: PlaceKind; compactions: Count; controls: Count }[];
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

/** Each compaction once, though several files may hold it. */
export function distinctCompactions(files: readonly FileLosses[]): CompactionLoss[] {
  return files.flatMap((file) => file.compactions).filter(({ copied }) => !copied);
}

/** A compaction that the user asked for counts only where no other has a known wait. */
export function medianWait(compactions: readonly CompactionLoss[]): number | null {
  const waits = (losses: readonly CompactionLoss[]): number[] => losses.flatMap(({ waitSeconds }) => waitSeconds ?? []);
  return median(waits(compactions.filter(({ manual }) => !manual))) ?? median(waits(compactions));
}

function countPlaces(files: readonly FileLosses[]): PooledLosses["places"] {
  const compactions = distinctCompactions(files);
  const controls = files.flatMap((file) => (file.compactions.every(({ copied }) => copied) ? [] : file.controls));
  return PLACE_KINDS.map((kind) => {
    const count = (points: readonly Aftermath[]): Count =>
      countOf(points, ({ places }) => places.some((place) => place.kind === kind));
    return { kind, compactions: count(compactions), controls: count(controls) };
  });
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
  const distinct = distinctCompactions(files);
  const summaryUsd = median(distinct.flatMap((loss) => loss.summaryUsd ?? []));
  const cacheMissUsd = median(distinct.flatMap((loss) => loss.cacheMissUsd ?? []));
  const [rereadUsd, controlRereadUsd] = [medianCost(compactions, "rereadUsd"), medianCost(controls, "rereadUsd")];
  const [rereadTokens, controlRereadTokens] = [
    medianCost(compactions, "rereadTokens"),
    medianCost(controls, "rereadTokens"),
  ];
  // The controls' dollars are no guide, since their longer prompts make every request dearer.
  const extraRereadUsd =
    rereadUsd && rereadTokens ? rereadUsd * Math.max(0, 1 - (controlRereadTokens ?? 0) / rereadTokens) : rereadUsd;
  return {
    evidence: "logged",
    logs: logs.length,
    compactions: compactions.length,
    shortHorizon: distinct.length - compactions.length,
    unreadable,
    used: noneReadable ? sum(compactions.map(({ used }) => used)) : all.total,
    inSummary: noneReadable ? null : all.hits,
    shares: {
      all,
      said: share(({ origin }) => origin === "said"),
      tool: share(({ origin }) => origin === "tool"),
      ...(byKind as Record<ValueKind, Rate>),
    },
    waitSeconds: medianWait(distinct),
    summaryUsd,
    cacheMissUsd,
    extraRereadUsd,
    costUsd: summaryUsd === null || cacheMissUsd === null ? null : summaryUsd + cacheMissUsd + (extraRereadUsd ?? 0),
    rereadBeforeEditTokens: medianCost(compactions, "rereadBeforeEditTokens"),
    controlRereadBeforeEditTokens: medianCost(controls, "rereadBeforeEditTokens"),
    rereadTokens,
    rereadUsd,
    rereadInterval: interval("compactions"),
    controls: controls.length,
    controlRereadTokens,
    controlRereadUsd,
    controlRereadInterval: interval("controls"),
    logsRereadingMore: rateOf({
      hits: controlled.filter((log) => tokens(log.compactions) > tokens(log.controls)).length,
      total: controlled.length,
    }),
    places: countPlaces(files),
  };
}
