import type { Compaction } from "../../transcripts/log.js";
import type { Item, Stretch } from "./items.js";

export const HORIZON_TURNS = 30;
export const CHARS_PER_TOKEN = 4;

/** A point of a log, as places among its items: folded from `from`, kept from `keptFrom`, and the horizon from `at`. */
export interface Cut {
  from: number;
  keptFrom: number;
  at: number;
  end: number;
  /** How many turns the horizon has. */
  turns: number;
}

export interface CutSizes {
  /** The newest tokens, which count as kept. */
  recentTokens: number;
  /** The least that has to lie before them. */
  foldedTokens: number;
  /** Leaves out what is older than this many tokens. */
  historyTokens?: number;
  turnsApart: number;
  /** The shortest horizon that will do. */
  fewestTurns: number;
}

export const CONTROL_SIZES: CutSizes = {
  recentTokens: 20_000,
  foldedTokens: 20_000,
  turnsApart: 10,
  fewestTurns: HORIZON_TURNS,
};

function horizon({ turns, end }: Stretch, first: number): Pick<Cut, "end" | "turns"> {
  return { end: turns[first + HORIZON_TURNS] ?? end, turns: Math.min(HORIZON_TURNS, turns.length - first) };
}

/** The log's own compactions. */
export function compactionCuts(stretches: readonly Stretch[]): (Cut & { compaction: Compaction })[] {
  return stretches.flatMap((stretch, index) => {
    const { opening: compaction, start, resumed } = stretch;
    const from = stretches[index - 1]?.start ?? 0;
    return compaction ? [{ compaction, from, keptFrom: start, at: resumed, ...horizon(stretch, 0) }] : [];
  });
}

/** Points that no compaction has touched: each lies past the last one's horizon, and its own ends before the next. */
export function controlCuts(items: readonly Item[], stretches: readonly Stretch[], sizes: CutSizes): Cut[] {
  const before = [0];
  for (const { entry } of items) before.push((before.at(-1) as number) + entry.chars / CHARS_PER_TOKEN);
  const tokens = (from: number, to: number): number => (before[to] as number) - (before[from] as number);
  const cuts: Cut[] = [];
  for (const stretch of stretches) {
    let [from, keptFrom] = [stretch.start, stretch.start];
    for (let turn = stretch.opening ? HORIZON_TURNS : 0; turn + sizes.fewestTurns <= stretch.turns.length; turn++) {
      const at = stretch.turns[turn] as number;
      while (tokens(keptFrom, at) > sizes.recentTokens) keptFrom++;
      while (tokens(from, at) > (sizes.historyTokens ?? Number.POSITIVE_INFINITY)) from++;
      // A result cannot open a history.
      while (from < at && items[from]?.entry.kind === "result") from++;
      if (tokens(from, keptFrom) < sizes.foldedTokens) continue;
      cuts.push({ from, keptFrom, at, ...horizon(stretch, turn) });
      turn += sizes.turnsApart - 1;
    }
  }
  return cuts;
}
