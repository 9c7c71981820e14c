import { type Prices, ratesFor } from "../../models/prices.js";
import { formatPercent, formatTokens } from "../../text/format.js";
import { inconclusive, type Judgement } from "../../verdict.js";
import type { ResumedArm } from "./arms.js";
import type { ColdRestartResult, Resume } from "./result.js";
import type { Side } from "./state.js";

export type Pair = Record<Side, ResumedArm>;

const COLD_BELOW = 0.1;

export function isWarm({ hitTokens, promptTokens }: Resume): boolean {
  return hitTokens !== null && hitTokens / promptTokens >= COLD_BELOW;
}

function cutOf({ pruned, control }: Pair): number | null {
  const [after, before] = [pruned.resume.missTokens, control.resume.missTokens];
  return after === null || !before ? null : 1 - after / before;
}

export function coldFigures(pair: Pair): ColdRestartResult["cold"] {
  return { pruned: pair.pruned.resume, control: pair.control.resume, cut: cutOf(pair) };
}

export function warmFigures({ pruned, control }: Pair, prices: Prices | null): ColdRestartResult["warm"] {
  const resumes = { pruned: pruned.resume, control: control.resume };
  if (!prices || pruned.inputUsd === null || control.inputUsd === null || !isWarm(control.resume)) {
    return { ...resumes, extraCostUsd: null, savingPerTurnUsd: null, paybackTurns: null };
  }
  const readCost = ({ promptTokens }: Resume): number =>
    promptTokens * ratesFor(prices, promptTokens, control.requestedAt).cacheRead;
  const extraCostUsd = pruned.inputUsd - control.inputUsd;
  const savingPerTurnUsd = readCost(control.resume) - readCost(pruned.resume);
  const paybackTurns = savingPerTurnUsd > 0 ? Math.max(0, Math.ceil(extraCostUsd / savingPerTurnUsd)) : null;
  return { ...resumes, extraCostUsd, savingPerTurnUsd, paybackTurns };
}

export function judgeCold(pair: Pair, threshold: number): Judgement {
  const { pruned, control } = pair;
  if (pruned.fold?.error) return { verdict: "fail", reason: `The compaction failed: ${pruned.fold.error}` };
  if (pruned.fold?.outcome === "declined") return inconclusive("The compactor declined, so nothing was pruned.");
  if (isWarm(control.resume)) {
    const { hitTokens, promptTokens, idleSeconds } = control.resume;
    const read = formatPercent((hitTokens ?? 0) / promptTokens);
    return inconclusive(
      `The unpruned conversation read ${read} from the cache after ${Math.round(idleSeconds)} s idle, so the cache was not cold. Wait longer before resuming.`,
    );
  }
  const cut = cutOf(pair);
  if (cut === null)
    return inconclusive("The provider reports no cache figures, so it is unknown whether the resume was cold.");
  const figures = `A cold restart took ${formatTokens(pruned.resume.missTokens)} uncached tokens with pruning and ${formatTokens(control.resume.missTokens)} without, a saving of ${formatPercent(cut)}`;
  return cut >= threshold
    ? { verdict: "pass", reason: `${figures}.` }
    : { verdict: "fail", reason: `${figures}. The test needs ${formatPercent(threshold)}.` };
}
