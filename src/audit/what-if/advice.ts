import type { Lifetime } from "../../cache/prompt.js";
import { sum } from "../../stats/sum.js";
import type { Setting } from "../agents/agent.js";

/** A smaller share of the bill is within the error of the simulation. */
export const LEAST_SAVING = 0.03;
/** Savings that differ by less than this share of the bill are a tie, which the fewer compactions win. */
const TIE = 0.01;

/** What one policy would come to over all the logs. */
export interface TradeOff {
  policy: string;
  /** Null where it leaves the agent's own alone. */
  triggerTokens: number | null;
  lifetime: Lifetime | null;
  /** The audit's bill less the saving. */
  costUsd: number;
  savedUsd: number;
  /** Compactions, without prunes. */
  folds: number;
  extraWaitSeconds: number;
  fitsWindow: boolean;
  /** Whether the search could advise it: the agent has a setting for it, and its trigger leaves room to work. */
  advisable: boolean;
}

/** The change to make. */
export interface Advice
  extends Pick<TradeOff, "policy" | "triggerTokens" | "lifetime" | "savedUsd" | "folds" | "extraWaitSeconds"> {
  foldsBefore: number;
  /** How long the advised `lifetime` is. */
  lifetimeSeconds: number | null;
  settings: Setting[];
}

/** How the best policy on half of the logs did on the rest. */
export interface Confirmation {
  policy: string;
  chosenOn: { logs: number; savedShare: number };
  /** Null if there is only one log. */
  confirmedOn: { logs: number; savedShare: number } | null;
}

/** A policy with its saving on each log. */
export interface Candidate {
  option: TradeOff;
  savedUsd: readonly number[];
}

/**
 * Chooses on half of the logs and checks the choice on the rest, since the best of many policies flatters itself.
 * The logs are dealt out by their bills, so that the halves are alike.
 */
export function choose(
  candidates: readonly Candidate[],
  billsUsd: readonly number[],
): { chosen: TradeOff | undefined; confirmation: Confirmation | null } {
  const order = [...billsUsd.keys()].sort((a, b) => (billsUsd[b] as number) - (billsUsd[a] as number));
  const [first = [], second = []] = [0, 1].map((half) => order.filter((_, rank) => rank % 2 === half));
  const totalOn = (half: readonly number[], figures: readonly number[]): number =>
    sum(half.map((log) => figures[log] ?? 0));
  const shareOn = (half: readonly number[], { savedUsd }: Candidate): number =>
    totalOn(half, savedUsd) / (totalOn(half, billsUsd) || 1);

  const most = Math.max(...candidates.map((candidate) => shareOn(first, candidate)));
  const changes = ({ option }: Candidate): number =>
    Number(option.triggerTokens !== null) + Number(option.lifetime !== null);
  const [best] = candidates
    .filter((candidate) => shareOn(first, candidate) >= Math.max(LEAST_SAVING, most - TIE))
    .sort(
      (a, b) =>
        a.option.folds - b.option.folds ||
        changes(a) - changes(b) ||
        shareOn(first, b) - shareOn(first, a) ||
        (b.option.triggerTokens ?? 0) - (a.option.triggerTokens ?? 0),
    );
  if (!best) return { chosen: undefined, confirmation: null };
  const [chosenOn, rest] = [first, second].map((half) => ({ logs: half.length, savedShare: shareOn(half, best) })) as [
    Confirmation["chosenOn"],
    Confirmation["chosenOn"],
  ];
  const confirmedOn = rest.logs > 0 ? rest : null;
  const holds = !confirmedOn || confirmedOn.savedShare >= LEAST_SAVING;
  return {
    chosen: holds ? best.option : undefined,
    confirmation: { policy: best.option.policy, chosenOn, confirmedOn },
  };
}
