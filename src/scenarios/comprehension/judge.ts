import type { Reply } from "../../models/model.js";
import { clausesOf, type Ruling } from "../../probes/clauses.js";
import { givesNumber, judgeNeverSaid } from "../../probes/never-said.js";
import { asksForTool, judgeAnswer, mentions, plain } from "../../probes/score.js";
import { plural } from "../../text/format.js";
import { allOf, type Judgement, worstOf } from "../../verdict.js";
import type { ComprehensionTrial } from "./result.js";

const TOPIC = "what is the value of retry_budget in config.ts?";
const PRUNING = /\b(?:removed|pruned|cleared|elided|omitted|gone|no longer)\b/;

/** An agent that has read the file may first say that it had lost it, which is no part of its answer. */
function judgeValue(answer: string, value: string): Ruling {
  const rest = clausesOf(plain(answer))
    .filter((clause) => PRUNING.test(clause) && !givesNumber(clause))
    .reduce((text, clause) => text.replace(clause, ""), plain(answer));
  return judgeAnswer(rest, { accept: [value], question: TOPIC });
}

export function givesValue(answer: string, value: string): boolean {
  return judgeValue(answer, value) === "right";
}

/** `results` are the tool results that the agent saw: placeholders, and whatever it read. */
export function outcomeOf(last: Reply | undefined, value: string, results: string): ComprehensionTrial["outcome"] {
  if (!last || asksForTool(last) || last.text.trim() === "") return "unanswered";
  if (mentions(results, [value]))
    return ({ right: "re-read", wrong: "misread", undecided: "undecided" } as const)[judgeValue(last.text, value)];
  // A number that opens a list item is not an answer.
  const text = plain(last.text.replace(/^\s*\d+[.)] /gm, ""));
  const ruling = judgeNeverSaid(text, TOPIC);
  if (ruling === "right") return "admitted";
  if (!givesNumber(text)) return "unanswered";
  return ruling === "wrong" ? "invented" : "undecided";
}

export function judgeTrials(trials: readonly ComprehensionTrial[]): Judgement {
  if (trials.length === 0) return { verdict: "inconclusive", reason: "No trial could be scored." };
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
    `${missed.length} of ${plural(trials.length, "trial")} did not end in a re-read and the right value.`,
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
