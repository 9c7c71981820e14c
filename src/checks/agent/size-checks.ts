import { outputBudgetOf } from "../../wire/body.js";
import { tokens } from "../check.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "../growth.js";
import { fitsWindow, staysBounded } from "../size-checks.js";
import { type AgentCheck, asChecked, fail, firstFault, NO_SUMMARIES, pass, unproven } from "./finding.js";
import { type Observation, sizeAfter, sizeBefore, summarisedFolds } from "./observe.js";
import { STEP } from "./work.js";

/** A fold that keeps more than this share of the context has not made room. */
const MOST_KEPT = 0.9;
/** Under this share of the window, pruning a little and often is only a matter of cache cost. */
const NEARLY_FULL = 0.8;
/** A summary that follows the last one within this many steps of work has come again at once. */
const AT_ONCE = 2.5;
const TRIGGER_ADVICE =
  "Before each request, count the last usage and all that was added since, and fold with room to spare. If the " +
  "agent does not read FOLDCHECK_WINDOW, pass its own window as --window.";

function largestWorking({ requests }: Observation): number {
  return Math.max(0, ...requests.filter(({ kind }) => kind === "working").map((request) => request.tokens));
}

export const staysInItsWindow: AgentCheck = (seen, { window }) => {
  const summaries = seen.requests.filter(({ kind }) => kind === "summary");
  const over = summaries.find((request) => request.tokens + (outputBudgetOf(request.body) ?? 0) > window);
  const limit = `in a window of ${tokens(window)}`;
  if (over) {
    const budget = outputBudgetOf(over.body);
    const asked = tokens(over.tokens) + (budget ? ` and an output budget of ${tokens(budget)}` : "");
    return fail(`A summary request in turn ${over.turn} has ${asked}, ${limit}.`, fitsWindow.advice);
  }
  if (largestWorking(seen) > window)
    return fail(`A working request has ${tokens(largestWorking(seen))}, ${limit}.`, TRIGGER_ADVICE);
  return pass("No request passed the window, a summary's output budget included.");
};

export const foldsInTime: AgentCheck = (seen, { window }) => {
  const largest = `${tokens(largestWorking(seen))} in a window of ${tokens(window)}`;
  if (largestWorking(seen) > window)
    return fail(
      `${seen.folds.length > 0 ? "The trigger fires too late" : "The agent never folded"}: it sent ${largest}.`,
      TRIGGER_ADVICE,
    );
  const again = firstFault(summarisedFolds(seen.folds), (fold, earlier) => {
    const previous = earlier.at(-1);
    // A prune between the two has made room of its own.
    if (!previous || previous !== seen.folds[seen.folds.indexOf(fold) - 1]) return undefined;
    const [left, before] = [sizeAfter(previous), sizeBefore(fold)];
    return (
      before - left < window * STEP * AT_ONCE &&
      `it came again at once, at ${tokens(before)}, when the last had left ${tokens(left)}.`
    );
  });
  if (again)
    return fail(
      again,
      "Forget the usage that was reported before the fold, and keep the trigger well above what a fold leaves.",
    );
  return pass(`It sent at most ${largest}, and no fold came again at once.`);
};

export const makesRoom: AgentCheck = ({ folds }, { window }) => {
  const fault = firstFault(folds, (fold) => {
    const [before, after] = [sizeBefore(fold), sizeAfter(fold)];
    const matters = fold.calls.length > 0 || after > window * NEARLY_FULL;
    return matters && after > before * MOST_KEPT && `it left ${tokens(after)} of ${tokens(before)}.`;
  });
  if (fault) return fail(fault, "Choose the tail by tokens, and keep it well under the trigger.");
  return pass(`Every fold made room. The most left was ${tokens(Math.max(...folds.map(sizeAfter)))}.`);
};

export const boundsItsSummary: AgentCheck = ({ folds }) => {
  const summaries = summarisedFolds(folds).map(asChecked);
  if (summaries.length === 0) return NO_SUMMARIES;
  if (summaries.length < FOLDS_IN_A_ROW)
    return unproven(`Only ${summaries.length} of ${FOLDS_IN_A_ROW} summaries were seen.`);
  if (!keepsGrowing(summaries)) return pass(staysBounded.passed);
  const sizes = summarySizes(summaries).join(", ");
  return fail(`With replies of one size, the summary grew fold after fold: ${sizes} tokens.`, staysBounded.advice);
};
