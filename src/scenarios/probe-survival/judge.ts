import { CANNOT_SCORE } from "../../experiment/run.js";
import type { Evidence } from "../../models/model.js";
import { judgeFolds } from "../../presentation/judge-folds.js";
import type { ScoredArm } from "../../presentation/presentation.js";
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
import { formatRate } from "../../stats/rate.js";
import { formatPercent, formatTokens } from "../../text/format.js";
import { type Judgement, worstOf } from "../../verdict.js";

const LOSSES_SHOWN = 8;
const ANSWER_LENGTH = 80;

function describeLoss({ trial, probe, accept, compacted, status, death, task }: ProbeOutcome): string {
  if (task) return `\n- trial ${trial}, ${probe}: the agent ${task.harm ?? compacted.ending}`;
  const where = `${death?.cause}${death?.fold ? ` at fold ${death.fold}` : ""}`;
  const said =
    status === "wants-reread"
      ? "asked for a tool"
      : `answered ${JSON.stringify(compacted.text.slice(0, ANSWER_LENGTH))}`;
  return `\n- trial ${trial}, ${probe}: wanted ${JSON.stringify(accept[0])}, ${said} (${where})`;
}

const EXCLUSIONS = {
  "control-missed": "missed even with the full history",
  guessed: "guessed without it",
  unanswered: "unanswered",
  undecided: "undecided",
};

function describeExclusions(excluded: readonly ProbeOutcome[], total: number, noun: string): string {
  const counts = Object.entries(EXCLUSIONS).flatMap(([status, words]) => {
    const { length } = excluded.filter((outcome) => outcome.status === status);
    return length > 0 ? [`${length} ${words}`] : [];
  });
  return `${excluded.length} of ${total} ${noun}s were excluded (${counts.join(", ")})`;
}

function judgeRetention(
  { arm, trials, outcomes }: ScoredArm,
  threshold: number,
  classes: readonly string[] | undefined,
): Judgement {
  const folded = atLastFold(outcomes).filter(
    (outcome) => inRetention(outcome) && (classes?.includes(outcome.class) ?? true),
  );
  const scored = folded.filter(isScored);
  const excluded = folded.filter((outcome) => !isScored(outcome));
  const retention = retentionOf(folded);
  const tasks = scoresTasks([{ outcomes }]);
  const [place, noun, verb] = tasks ? ["After compaction", "task", "finished"] : [`In the ${arm} arm`, "probe", "kept"];
  const inconclusive = (why: string): Judgement => ({ verdict: "inconclusive", reason: `${place}, ${why}.` });
  const unasked = trials.find(
    ({ trial, folds }) => !outcomes.some((outcome) => outcome.trial === trial && outcome.fold === folds.at(-1)?.fold),
  );
  if (unasked)
    return inconclusive(
      `nothing could be asked after the last fold of trial ${unasked.trial}: there was no fold, no probe was settled, or the context was over the model's window`,
    );
  const exclusions = describeExclusions(excluded, folded.length, noun);
  if (excluded.length > scored.length) return inconclusive(`${exclusions}; the rest ${verb} ${formatRate(retention)}`);
  const unscored = classes?.find((name) => name !== "never-said" && scored.every((outcome) => outcome.class !== name));
  if (unscored) return inconclusive(`the class ${unscored} has no scored ${noun} that went through a fold`);
  if (retention.rate === null) return inconclusive("no probe went through a fold");
  const kept = tasks
    ? `${place} the agent finished ${formatRate(retention)} of the tasks`
    : `The ${arm} arm kept ${formatRate(retention)} at the last fold`;
  const harms = tasks ? describeHarms(scored) : "";
  const aside = excluded.length > 0 ? ` ${exclusions}.` : "";
  // Probes that the controls found fair, and that the compacted context left open, must not decide by their absence.
  const open = excluded.filter(isFair);
  const undecided = open.filter(({ status }) => status === "undecided").length;
  if (retention.hits / (retention.total + open.length) >= threshold)
    return { verdict: "pass", reason: `${kept}${harms}.${aside}` };
  if ((retention.hits + undecided) / (retention.total + undecided) >= threshold)
    return inconclusive(
      `${exclusions}, and those left open could tip it over ${formatPercent(threshold)} either way; the rest ${verb} ${formatRate(retention)}`,
    );
  const lost = scored.filter((outcome) => !isRetained(outcome));
  const more = lost.length > LOSSES_SHOWN ? `\n- and ${lost.length - LOSSES_SHOWN} more, in the report` : "";
  return {
    verdict: "fail",
    reason: `${kept}, under ${formatPercent(threshold)}${harms}.${aside} ${tasks ? "Failed" : "Lost"}:${lost.slice(0, LOSSES_SHOWN).map(describeLoss).join("")}${more}`,
  };
}

/** A ceiling can fail a compactor and never pass it: a value that is present may have lost its meaning. */
function judgeCeiling(
  { trials, outcomes }: ScoredArm,
  threshold: number,
  classes: readonly string[] | undefined,
): Judgement {
  const ceiling = retentionOf(outcomes.filter((outcome) => classes?.includes(outcome.class) ?? true));
  if (ceiling.rate === null) return { verdict: "inconclusive", reason: "No value went through a fold." };
  const size = median(
    trials.flatMap(({ folds }) => folds).flatMap((row) => (row.outcome === "folded" ? row.tokensAfter : [])),
  );
  const figure = `The ceiling is ${formatRate(ceiling)} in a median of ${formatTokens(size)} tokens`;
  return ceiling.rate < threshold
    ? { verdict: "fail", reason: `${figure}, so no reader could reach ${formatPercent(threshold)}.` }
    : {
        verdict: "inconclusive",
        reason: `${figure}. Only a real model shows how much of that can be used: run with LIVE=1.`,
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
      trials.map((trial) => ({ ...trial, place: trial.name ?? `trial ${trial.trial} of the ${arm} arm` })),
    ),
  );
  if (evidence === "simulated" && !ceiling) return worstOf(CANNOT_SCORE, premise);
  const retentions = arms.map((arm) => (ceiling ? judgeCeiling : judgeRetention)(arm, threshold, classes));
  const shown = premise.verdict === "pass" ? retentions : [premise, ...retentions];
  return { verdict: worstOf(premise, ...retentions).verdict, reason: shown.map(({ reason }) => reason).join("\n") };
}
