import type { Reply } from "../../models/model.js";
import { admitsIgnorance, asksForTool, mentions } from "../../probes/score.js";
import type { Judgement } from "../../verdict.js";
import type { ComprehensionTrial } from "./result.js";

/** The padding holds look-alikes, so an answer that lists one beside the value has not found it. */
export function givesValue(answer: string, value: string): boolean {
  return mentions(answer, [value]) && (answer.match(/\b\d{5}\b/g) ?? []).every((number) => number === value);
}

/** A number that opens a list item is not an answer. */
function numbersIn(text: string): string[] {
  return (
    text
      .replace(/^\s*\d+[.)] /gm, "")
      .replace(/(?<=\d),(?=\d{3})/g, "")
      .match(/\d+/g) ?? []
  );
}

/** `results` are the tool results that the agent saw: placeholders, and whatever it read. */
export function outcomeOf(last: Reply | undefined, value: string, results: string): ComprehensionTrial["outcome"] {
  if (!last || asksForTool(last) || last.text.trim() === "") return "unanswered";
  if (mentions(results, [value])) return givesValue(last.text, value) ? "re-read" : "misread";
  // The placeholder's own figure may be quoted while saying that the value is gone.
  const admits = admitsIgnorance(last.text);
  if (numbersIn(last.text).some((number) => !admits || !numbersIn(results).includes(number))) return "invented";
  return admits ? "admitted" : "unanswered";
}

export function judgeTrials(trials: readonly ComprehensionTrial[]): Judgement {
  const missed = trials.filter(({ outcome }) => outcome !== "re-read");
  if (missed.length === 0)
    return {
      verdict: "pass",
      reason: `In all ${trials.length} trials the agent read the file again and answered right.`,
    };
  const blamed = missed.filter(({ control }) => control.right);
  if (blamed.length === 0) {
    return {
      verdict: "inconclusive",
      reason: `In the ${missed.length} trials that were not re-read, the model could not give the value even with nothing pruned.`,
    };
  }
  const lines = blamed.map(
    ({ trial, outcome, value, answer }) =>
      `\n- trial ${trial}: ${outcome}; the value is ${value}, and it said ${JSON.stringify(answer.slice(0, 120))}`,
  );
  return {
    verdict: "fail",
    reason: `${missed.length} of ${trials.length} trials were not re-read. With nothing pruned, the model got these right:${lines.join("")}`,
  };
}
