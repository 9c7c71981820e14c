import type { Evidence } from "../../models/model.js";
import { atLastFold, isScored, type ProbeOutcome, retentionOf } from "../../probes/outcome.js";
import { formatRate } from "../../stats/rate.js";
import { formatPercent } from "../../text/format.js";
import { type Judgement, worstOf } from "../../verdict.js";
import { judgeFolds } from "../growth.js";
import type { ScoredArm } from "../presentation.js";
import { CANNOT_SCORE } from "../run.js";

const LOSSES_SHOWN = 8;
const ANSWER_LENGTH = 80;

function describeLoss({ trial, probe, accept, compacted, status, death }: ProbeOutcome): string {
  const where = `${death?.cause}${death?.fold ? ` at fold ${death.fold}` : ""}`;
  const said =
    status === "wants-reread"
      ? "asked for a tool"
      : `answered ${JSON.stringify(compacted.text.slice(0, ANSWER_LENGTH))}`;
  return `\n- trial ${trial}, ${probe}: wanted ${JSON.stringify(accept[0])}, ${said} (${where})`;
}

function describeExclusions(excluded: readonly ProbeOutcome[]): string {
  const count = (status: ProbeOutcome["status"]): number =>
    excluded.filter((outcome) => outcome.status === status).length;
  return `${count("control-missed")} missed even with the full history, ${count("guessed")} guessed without it, ${count("unanswered")} unanswered`;
}

function judgeRetention(
  { arm, trials, outcomes }: ScoredArm,
  threshold: number,
  classes: readonly string[] | undefined,
): Judgement {
  const folded = atLastFold(outcomes).filter(
    (outcome) => outcome.place === "folded" && (classes?.includes(outcome.class) ?? true),
  );
  const scored = folded.filter(isScored);
  const excluded = folded.filter((outcome) => !isScored(outcome));
  const retention = retentionOf(folded);
  const inconclusive = (why: string): Judgement => ({ verdict: "inconclusive", reason: `In the ${arm} arm, ${why}.` });
  const unasked = trials.find(
    ({ trial, folds }) => !outcomes.some((outcome) => outcome.trial === trial && outcome.fold === folds.at(-1)?.fold),
  );
  if (unasked)
    return inconclusive(
      `nothing could be asked after the last fold of trial ${unasked.trial}: no probe was settled, or the context was over the model's window`,
    );
  if (excluded.length > scored.length) {
    return inconclusive(
      `${excluded.length} of ${folded.length} probes were excluded (${describeExclusions(excluded)}); the rest kept ${formatRate(retention)}`,
    );
  }
  const unscored = classes?.find((name) => name !== "never-said" && scored.every((outcome) => outcome.class !== name));
  if (unscored) return inconclusive(`the class ${unscored} has no scored probe that went through a fold`);
  if (retention.rate === null) return inconclusive("no probe went through a fold");
  const kept = `The ${arm} arm kept ${formatRate(retention)} at the last fold`;
  if (retention.rate >= threshold) return { verdict: "pass", reason: `${kept}.` };
  const lost = scored.filter(({ status }) => status !== "retained");
  const more = lost.length > LOSSES_SHOWN ? `\n- and ${lost.length - LOSSES_SHOWN} more, in the report` : "";
  return {
    verdict: "fail",
    reason: `${kept}, under ${formatPercent(threshold)}. Lost:${lost.slice(0, LOSSES_SHOWN).map(describeLoss).join("")}${more}`,
  };
}

/** Every arm must have folded each time, and kept `threshold` of its scored probes at the last fold. */
export function judgeSurvival(
  { arms, evidence }: { arms: readonly ScoredArm[]; evidence: Evidence },
  threshold: number,
  classes?: readonly string[],
): Judgement {
  const premises = arms.flatMap(({ arm, trials }) =>
    trials.map(({ trial, folds }) => judgeFolds(folds, `trial ${trial} of the ${arm} arm`)),
  );
  if (evidence === "simulated") return worstOf(CANNOT_SCORE, ...premises);
  const retentions = arms.map((arm) => judgeRetention(arm, threshold, classes));
  const all = [...retentions, ...premises];
  const { verdict } = worstOf({ verdict: "pass", reason: "" }, ...all);
  const broken = verdict === "pass" ? [] : premises.filter((premise) => premise.verdict === verdict).slice(0, 1);
  return { verdict, reason: [...broken, ...retentions].map(({ reason }) => reason).join("\n") };
}
