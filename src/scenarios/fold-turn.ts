import type { Compactor } from "../compaction/compactor.js";
import { type Fold, fold } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import type { Trial } from "../models/lab.js";
import { isolated } from "./nonce.js";
import type { Run } from "./run.js";
import type { Turn } from "./warming.js";

export interface FoldLimits {
  window: number;
  /** Default half of the context, or of the window if that is less. */
  target?: number;
  compactorTimeoutMs?: number;
}

/** A conversation's only fold, under its nonce. The compactor's warnings go into the run's notes. */
export async function foldTurn(
  { run, trial, compactor, plan }: { run: Run; trial: Trial; compactor: Compactor; plan: FoldLimits },
  turn: Turn,
  nonce: string,
): Promise<Fold> {
  const { window, compactorTimeoutMs: timeoutMs } = plan;
  const target = plan.target ?? Math.floor(Math.min(window, countTokens(turn.messages)) / 2);
  const model = isolated(trial.summaryModel, nonce);
  const done = await fold(compactor, { ...turn, model, window, target, state: undefined, timeoutMs });
  run.note(...done.warnings);
  return done;
}
