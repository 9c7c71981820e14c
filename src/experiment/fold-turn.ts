import type { Compactor } from "../compaction/compactor.js";
import type { Fold } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import { isolated } from "../thread/nonce.js";
import type { Turn } from "../thread/warming.js";
import type { Trial } from "../trials/trials.js";
import type { ScenarioRun } from "./run.js";
import { runFold } from "./run-fold.js";

export interface FoldLimits {
  window: number;
  /** Default half of the context, or of the window if that is less. */
  target?: number;
  compactorTimeoutMs?: number;
}

/** A conversation's only fold, under its nonce. */
export async function foldTurn(
  { run, trial, compactor, plan }: { run: ScenarioRun; trial: Trial; compactor: Compactor; plan: FoldLimits },
  turn: Turn,
  nonce: string,
): Promise<Fold> {
  const { window, compactorTimeoutMs: timeoutMs } = plan;
  const target = plan.target ?? Math.floor(Math.min(window, countTokens(turn.messages)) / 2);
  const model = isolated(trial.summaryModel, nonce);
  return runFold(run, compactor, { ...turn, model, window, target, state: undefined, timeoutMs });
}
