import { formatTokens, plural } from "../../text/format.js";
import { inconclusive, type Judgement, worstOf } from "../../verdict.js";
import { judgeSurvival } from "../probe-survival/judge.js";
import type { HindsightResult, ScoredCut } from "./result.js";
import { survivalOf } from "./survival.js";

const VALUES_NAMED = 5;

/** No prompt can save what the code never shows to its summariser. */
function judgeShowing(cuts: readonly ScoredCut[]): Judgement[] {
  const hidden = cuts
    .filter(({ summarised }) => summarised)
    .flatMap(({ log, needed }) =>
      needed.filter(({ fate }) => fate === "gone").map(({ value, line }) => `${value} (${log}:${line})`),
    );
  if (hidden.length === 0) return [];
  const more = hidden.length > VALUES_NAMED ? ` and ${formatTokens(hidden.length - VALUES_NAMED)} more` : "";
  const reason = `The code never showed its summariser ${plural(hidden.length, "needed value")}: ${hidden.slice(0, VALUES_NAMED).join(", ")}${more}.`;
  return [{ verdict: "fail", reason }];
}

export function judgeHindsight(
  result: Pick<HindsightResult, "cuts" | "outcomes" | "conversation" | "evidence" | "threshold">,
  leftOut: readonly string[],
): Judgement {
  const { cuts, evidence, threshold } = result;
  if (cuts.length === 0)
    return inconclusive(
      `No log has a place to compact at. ${leftOut.join(" ")} For shorter logs, lower CUT_TOKENS or set SCALE=small.`,
    );
  const kept = judgeSurvival({ ...survivalOf(result), evidence }, threshold);
  const shown = judgeShowing(cuts);
  return { verdict: worstOf(kept, ...shown).verdict, reason: [...shown, kept].map(({ reason }) => reason).join("\n") };
}
