import { CANNOT_SCORE } from "../../experiment/run.js";
import type { Evidence } from "../../models/model.js";
import { armSentence, withArm } from "../../presentation/arm-words.js";
import { judgeFolds } from "../../presentation/judge-folds.js";
import type { ScoredArm } from "../../presentation/presentation.js";
import { describeExclusions } from "../../presentation/survival-tables.js";
import { describeHarms, scoresTasks } from "../../presentation/task-words.js";
import {
  atLastFold,
  inRetention,
  isFair,
  isRetained,
  isScored,
  type ProbeOutcome,
  retentionOf,
} from "../../probes/outcome.js";
import { median } from "../../stats/median.js";
import { describeRate } from "../../stats/rate.js";
import { formatPercent, formatTokens } from "../../text/format.js";
import { type Judgement, worstOf } from "../../verdict.js";

const LOSSES_SHOWN = 8;
const ANSWER_LENGTH = 80;

function describeLoss({ trial, probe, accept, compacted, status, death, task }: ProbeOutcome): string {
  if (task) return `\n- trial ${trial}, ${probe}: the agent ${task.harm ?? compacted.ending}`;
  const where = `${death?.cause}${death?.fold ? ` at compaction ${death.fold}` : ""}`;
  const said =
    status === "wants-reread"
      ? "asked for a tool"
      : `answered ${JSON.stringify(compacted.text.slice(0, ANSWER_LENGTH))}`;
  return `\n- trial ${trial}, ${probe}: wanted ${JSON.stringify(accept[0])}, ${said} (${where})`;
}

function judgeRetention(
  { arm, trials, outcomes }: ScoredArm,
  threshold: number,
  classes: readonly string[] | undefined,
  several: boolean,
): Judgement {
  const folded = atLastFold(outcomes).filter(
    (outcome) => inRetention(outcome) && (classes?.includes(outcome.class) ?? true),
  );
  const scored = folded.filter(isScored);
  const excluded = folded.filter((outcome) => !isScored(outcome));
  const retention = retentionOf(folded);
  const tasks = scoresTasks([{ outcomes }]);
  const [noun, subject] = tasks ? ["task", "the agent finished"] : ["fact", "the compactor kept"];
  const score = `${subject} ${describeRate(retention, noun)}`;
  const inconclusive = (why: string): Judgement => ({
    verdict: "inconclusive",
    reason: armSentence(arm, several, `${why}.`),
  });
  const unasked = trials.find(
    ({ trial, folds }) => !outcomes.some((outcome) => outcome.trial === trial && outcome.fold === folds.at(-1)?.fold),
  );
  if (unasked)
    return inconclusive(
      `nothing could be asked at the end of trial ${unasked.trial}. Either nothing was compacted, no fact was ready to be asked about, or the context overflowed the model's window`,
    );
  const exclusions = describeExclusions(folded, tasks ? "task" : "question");
  if (excluded.length > scored.length)
    return inconclusive(`too few answers can be scored: ${exclusions}. Of the rest, ${score}`);
  const unscored = classes?.find((name) => name !== "never-said" && scored.every((outcome) => outcome.class !== name));
  if (unscored)
    return inconclusive(`no ${noun} of the class ${unscored} went through a compaction and could be scored`);
  if (retention.rate === null) return inconclusive(`no ${noun} went through a compaction`);
  const kept = armSentence(arm, several, score);
  const harms = tasks ? describeHarms(scored) : "";
  const aside = excluded.length > 0 ? ` ${exclusions}.` : "";
  // Probes that the controls found fair, and that the compacted context left open, must not decide by their absence.
  const open = excluded.filter(isFair);
  const undecided = open.filter(({ status }) => status === "undecided").length;
  if (retention.hits / (retention.total + open.length) >= threshold)
    return { verdict: "pass", reason: `${kept}${harms}.${aside}` };
  if ((retention.hits + undecided) / (retention.total + undecided) >= threshold)
    return inconclusive(
      `${exclusions}, and those could put the score on either side of ${formatPercent(threshold)}. Of the rest, ${score}`,
    );
  const lost = scored.filter((outcome) => !isRetained(outcome));
  const more = lost.length > LOSSES_SHOWN ? `\n- and ${lost.length - LOSSES_SHOWN} more, in the report` : "";
  return {
    verdict: "fail",
    reason: `${kept}${harms}. The test needs ${formatPercent(threshold)}.${aside} ${tasks ? "Failed" : "Lost"}:${lost.slice(0, LOSSES_SHOWN).map(describeLoss).join("")}${more}`,
  };
}

/** A ceiling can fail a compactor and never pass it: a value that is present may have lost its meaning. */
function judgeCeiling(
  { trials, outcomes }: ScoredArm,
  threshold: number,
  classes: readonly string[] | undefined,
): Judgement {
  const ceiling = retentionOf(outcomes.filter((outcome) => classes?.includes(outcome.class) ?? true));
  if (ceiling.rate === null) return { verdict: "inconclusive", reason: "No value went through a compaction." };
  const size = median(
    trials.flatMap(({ folds }) => folds).flatMap((row) => (row.outcome === "folded" ? row.tokensAfter : [])),
  );
  const figure = `The compactor kept, or showed its summariser, ${describeRate(ceiling, "needed value")}, and left a median of ${formatTokens(size)} tokens`;
  return ceiling.rate < threshold
    ? { verdict: "fail", reason: `${figure}. No model could reach ${formatPercent(threshold)} from that.` }
    : {
        verdict: "inconclusive",
        reason: `${figure}. Only a real model shows how many of those values can be used. Run with LIVE=1.`,
      };
}

/** Every arm must have folded soundly, and kept `threshold` of its scored probes at the last fold. */
export function judgeSurvival(
  { arms, evidence, ceiling }: { arms: readonly ScoredArm[]; evidence: Evidence; ceiling?: boolean },
  threshold: number,
  classes?: readonly string[],
): Judgement {
  const premise = judgeFolds(
    arms.flatMap(({ arm, trials }) =>
      trials.map((trial) => ({
        ...trial,
        place: withArm(`in ${trial.name ?? `trial ${trial.trial}`}`, arm, arms.length > 1),
      })),
    ),
  );
  if (evidence === "simulated" && !ceiling) return worstOf(CANNOT_SCORE, premise);
  const retentions = arms.map((arm) =>
    ceiling ? judgeCeiling(arm, threshold, classes) : judgeRetention(arm, threshold, classes, arms.length > 1),
  );
  const shown = premise.verdict === "pass" ? retentions : [premise, ...retentions];
  return { verdict: worstOf(premise, ...retentions).verdict, reason: shown.map(({ reason }) => reason).join("\n") };
}
