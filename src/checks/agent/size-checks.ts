import { countTokens } from "../../conversation/tokens.js";
import type { AgentFold } from "../../subjects/agent/folds.js";
import { outputBudgetOf } from "../../wire/body.js";
import { tokens } from "../check.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "../growth.js";
import { fitsWindow, staysBounded } from "../size-checks.js";
import { type AgentCheck, asChecked, fail, firstFault, pass, skipped, unproven } from "./finding.js";
import { summarisedFolds } from "./observe.js";
import { STEP } from "./work.js";

/** A fold that keeps more than this share of the context has not made room. */
const MOST_KEPT = 0.9;
/** A summary that follows the last one within this many steps of work has come again at once. */
const AT_ONCE = 2.5;

export const sizeBefore = ({ before, tools }: AgentFold): number => countTokens(before, tools);
export const sizeAfter = ({ messages, tools }: AgentFold): number => countTokens(messages, tools);

export const staysInItsWindow: AgentCheck = ({ requests, folds }, { window }) => {
  const working = requests.filter(({ kind }) => kind === "working");
  const largest = Math.max(...working.map((request) => request.tokens));
  if (largest > window) {
    const when = folds.length > 0 ? "The trigger fires too late" : "The agent never folded";
    return fail(
      `${when}: a request held ${tokens(largest)} in a window of ${tokens(window)}.`,
      "Before each request, count the last usage and all that was added since, and fold with room to spare. If the " +
        "agent does not read FOLDCHECK_WINDOW, pass its own window as --window.",
    );
  }
  const summaries = requests.filter(({ kind }) => kind === "summary");
  const over = summaries.find((request) => request.tokens + (outputBudgetOf(request.body) ?? 0) > window);
  if (!over)
    return pass(`No request overflowed. The largest working one held ${tokens(largest)} of ${tokens(window)}.`);
  const asked = `${tokens(over.tokens)} and an output budget of ${tokens(outputBudgetOf(over.body) ?? 0)}`;
  return fail(
    `A summary request in turn ${over.turn} has ${asked}, in a window of ${tokens(window)}.`,
    fitsWindow.advice,
  );
};

export const makesRoom: AgentCheck = ({ folds }, { window }) => {
  const fault = firstFault(folds, (fold, earlier) => {
    const [before, after] = [sizeBefore(fold), sizeAfter(fold)];
    const summarises = fold.calls.length > 0;
    const previous = summarisedFolds(earlier).at(-1);
    // Pruning a little and often is a matter of cache cost, as long as the context stays small.
    if (after > before * MOST_KEPT && (summarises || after > window * MOST_KEPT * MOST_KEPT))
      return `it left ${tokens(after)} of ${tokens(before)}, so the next one is due at once.`;
    const atOnce =
      summarises && previous === earlier.at(-1) && previous && before - sizeAfter(previous) < window * STEP * AT_ONCE;
    return (
      atOnce && `it came again at once, at ${tokens(before)}, when the last had left ${tokens(sizeAfter(previous))}.`
    );
  });
  const cure = "Keep a tail that is well under the trigger, and forget the usage that was reported before the fold.";
  if (fault) return fail(fault, cure);
  return pass(
    `Every fold made room, and none came again at once. The most left was ${tokens(Math.max(...folds.map(sizeAfter)))}.`,
  );
};

export const boundsItsSummary: AgentCheck = ({ folds }) => {
  const summaries = summarisedFolds(folds).map(asChecked);
  if (summaries.length === 0) return skipped("The agent calls no model to fold.");
  if (summaries.length < FOLDS_IN_A_ROW)
    return unproven(`Only ${summaries.length} of ${FOLDS_IN_A_ROW} summaries were seen.`);
  if (!keepsGrowing(summaries)) return pass(staysBounded.passed);
  return fail(
    `With replies of one size, the summary grew fold after fold: ${summarySizes(summaries).join(", ")} tokens.`,
    staysBounded.advice,
  );
};
