import type { Reply } from "../../models/model.js";
import { isText, type Key, type Scorer } from "../../probes/score.js";
import { plural } from "../../text/format.js";
import { allOf, inconclusive, type Judgement, worstOf } from "../../verdict.js";
import type { ComprehensionTrial } from "./result.js";

const HAVING_READ = { right: "re-read", wrong: "misread" } as const;
const WITHOUT_READING = { right: "admitted", wrong: "invented" } as const;

/** `key` accepts the value only if the agent has seen it in a tool result. */
export function outcomeOf(last: Reply | undefined, key: Key, scorer: Scorer): ComprehensionTrial["outcome"] {
  const ruling = last && isText(last) ? scorer.judgeLookup(last.text, key) : "unanswered";
  if (ruling === "undecided" || ruling === "unanswered") return ruling;
  return (key.accept.length > 0 ? HAVING_READ : WITHOUT_READING)[ruling];
}

export function judgeTrials(trials: readonly ComprehensionTrial[]): Judgement {
  if (trials.length === 0) return inconclusive("No trial could be scored.");
  const missed = trials.filter(({ outcome }) => outcome !== "re-read");
  if (missed.length === 0)
    return {
      verdict: "pass",
      reason: `In all ${trials.length} trials the agent read the file again and answered right.`,
    };
  const unable = missed.filter(({ control }) => !control.right);
  const undecided = missed.filter(({ control, outcome }) => control.right && outcome === "undecided");
  const blamed = missed.filter((trial) => !unable.includes(trial) && !undecided.includes(trial));
  const lines = (some: readonly ComprehensionTrial[]): string =>
    some
      .map(
        ({ trial, outcome, value, answer }) =>
          `\n- trial ${trial}: ${outcome}; the value is ${value}, and it said ${JSON.stringify(answer.slice(0, 120))}`,
      )
      .join("");
  const reason = [
    `In ${missed.length} of ${plural(trials.length, "trial")}, the agent did not read the file again and give the right value.`,
    unable.length > 0 && `In ${unable.length} of them, the model could not give the value even with nothing pruned.`,
    unable.length < missed.length &&
      `With nothing pruned, the model got these right:${lines([...blamed, ...undecided])}`,
  ];
  return { verdict: blamed.length > 0 ? "fail" : "inconclusive", reason: reason.filter(Boolean).join(" ") };
}

/** `unscored` are the trials whose fold failed or left the value, which the others' result must not hide. */
export function judgeRun(scored: Judgement, [first, ...others]: readonly Judgement[]): Judgement {
  if (!first) return scored;
  const { verdict, reason } = worstOf(first, ...others);
  return allOf({ verdict, reason: `${plural(others.length + 1, "trial")} could not be scored. ${reason}` }, scored);
}
