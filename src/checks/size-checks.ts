import { tookEffect } from "../compaction/fold.js";
import { MOST_KEPT } from "../conversation/folds.js";
import { fullTextOf, type Message, toolCallsOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { isOverflow } from "../models/model-error.js";
import { sizeAfter, sizeBefore, summarisedFolds } from "./agent/observe.js";
import { triggerEvidence, windowEvidence } from "./agent/requests.js";
import { STEP } from "./agent/turn-writer.js";
import { type CalibratedCompactor, ESTIMATE_ALLOWANCE, type FoldSeries, perCompactor } from "./calibrate.js";
import { AGENT_CALLS_NO_MODEL, type Check, type Fault, tokens } from "./check.js";
import { secondTask, talk, toolWork } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { unseenLosses } from "./losses.js";
import { type CheckedFold, happened } from "./record.js";
import { base64AsText, IMAGE_COUNT_ADVICE, isMostlyImages, screenshots } from "./screenshots.js";
import { following, inARow } from "./series.js";
import { ENFORCED, endingHuge, logCuts, overWindow, variety } from "./shared-series.js";
import { fileWriting, inChinese, toppedUp } from "./variants.js";
import { Writer } from "./writer.js";

/** The share of the window at which not even a short reply has room. */
const FULL = 0.98;
/** Under this share of the window, an agent that prunes a little and often only pays more for its cache. */
const NEARLY_FULL = 0.8;
/** An agent's summary that follows the last one within this many steps of work has come again at once. */
const AT_ONCE = 2.5;

const COUNT_ADVICE =
  "Count with a tokeniser or by UTF-8 bytes, not by characters, and count the arguments of tool calls too.";

/** Conversations whose tokens an estimate may miss. A pruner does not answer for arguments. */
const hardToCount = perCompactor((subject) =>
  [inChinese(subject.ordinary), ...(subject.onlyPrunes ? [] : [fileWriting])].map(toppedUp),
);

function fullOfScreenshots(subject: CalibratedCompactor): FoldSeries[] {
  return [subject.once(screenshots, Math.max(subject.size, subject.window * FULL))];
}

/** What holds most of the tokens, if an estimate may miss it. */
function bulkOf(messages: readonly Message[]): string {
  if (isMostlyImages(messages)) return " of mostly screenshots";
  const all = messages.map(fullTextOf).join("");
  if ((all.match(/\p{Script=Han}/gu)?.length ?? 0) > all.length / 4) return " of mostly Chinese text";
  const written = messages.flatMap(toolCallsOf).reduce((sum, call) => sum + call.arguments.length, 0);
  return written > all.length / 2 ? " of mostly tool arguments" : "";
}

export const fitsWindow: Check = {
  passed: "It folded histories and single messages of twice the window.",
  advice:
    "Summarise in slices that fit the window with their output budget, and split a message that is larger than a slice.",
  needsModel: true,
  experiments: (subject) => [
    ...overWindow(subject),
    subject.once(inChinese(talk), subject.window * 1.5, ENFORCED),
    ...logCuts(subject, 1, subject.window * 1.5, ENFORCED),
  ],
  withImages: fullOfScreenshots,
  observe: (agent) => [windowEvidence(agent)],
  fault(fold) {
    // Whether such a history shrinks is for `shrinks` to say.
    if (!fold.place && isMostlyImages(fold.before)) return base64AsText(fold);
    const refusal = fold.calls.findLast(({ error }) => isOverflow(error))?.error;
    if (!isOverflow(refusal)) {
      if (happened(fold)) return undefined;
      const size = `${tokens(fold.tokensBefore)}${bulkOf(fold.before)} in a window of ${tokens(fold.window)}`;
      return `The conversation is stuck at ${size}: ${fold.error ?? "the compactor declined to fold it."}`;
    }
    if (!happened(fold)) return `The summary request overflowed and the conversation is stuck. ${refusal.message}`;
    const gaveUp = fold.calls.at(-1)?.error === refusal && unseenLosses(fold).length > 0;
    return gaveUp ? `The summary request overflowed and the fold went on without it. ${refusal.message}` : undefined;
  },
};

/** A compactor is held to its target. An agent is given none, so its fold must only make room where room is needed. */
function endsTooLarge(fold: CheckedFold): boolean {
  if (!fold.place) return countTokens(fold.messages) > fold.target * ESTIMATE_ALLOWANCE;
  const needsRoom = fold.calls.length > 0 || sizeAfter(fold) > fold.window * NEARLY_FULL;
  return needsRoom && sizeAfter(fold) > sizeBefore(fold) * MOST_KEPT;
}

export const shrinks: Check = {
  passed: "Every fold ended under its target, also in Chinese and after a tool result that filled the window.",
  advice: "Choose the tail by tokens, not by count, and shorten or summarise a result that is too large to keep.",
  experiments: (subject) => [
    subject.once(subject.ordinary),
    endingHuge(subject),
    subject.once(toolWork),
    subject.once(secondTask),
  ],
  borrowed: (subject) => [
    ...overWindow(subject).slice(0, 1),
    ...hardToCount(subject).map((storyline) => subject.once(storyline, Math.max(subject.size, subject.window * FULL))),
    ...(subject.onlyPrunes ? [] : variety(subject)),
  ],
  withImages: fullOfScreenshots,
  observe: ({ folds }) => [
    { folds, passed: `Every fold made room. The most left was ${tokens(Math.max(0, ...folds.map(sizeAfter)))}.` },
  ],
  fault(fold) {
    const { job, target } = fold;
    // What an overflow leaves behind belongs to `fits-window`, and a varied conversation may be under a trigger.
    if (((job.behaviour?.enforcesWindow || job.origin) && !happened(fold)) || !endsTooLarge(fold)) return undefined;
    if (fold.place)
      return {
        seen: `The fold left ${tokens(sizeAfter(fold))} of ${tokens(sizeBefore(fold))}.`,
        advice: "Choose the tail by tokens, and keep it well under the trigger.",
      };
    const size = countTokens(fold.messages);
    const last = countTokens(fold.before.slice(-1));
    const given =
      last > target
        ? `Given a last ${fold.before.at(-1)?.role === "tool" ? "tool result" : "message"} of ${tokens(last)}, the`
        : "The";
    const how = happened(fold) ? "left" : fold.error ? `failed (${fold.error}) and left` : "was declined and left";
    const bulk = bulkOf(fold.messages);
    const seen = `${given} fold ${how} ${tokens(size)}${bulk} against a target of ${tokens(target)}.`;
    if (isMostlyImages(fold.messages)) return { seen, advice: IMAGE_COUNT_ADVICE };
    return bulk && last <= target ? { seen, advice: COUNT_ADVICE } : seen;
  },
  remarks: (_, { onlyPrunes }) => ({
    note: onlyPrunes
      ? "It shrinks only tool results, so something else has to shrink talk and tool arguments."
      : undefined,
  }),
};

export const staysBounded: Check = {
  passed: `Over ${FOLDS_IN_A_ROW} folds or more, the summary did not keep growing.`,
  advice: "Give the previous summary to the summariser and replace it with the reply, instead of appending to it.",
  experiments: (subject) => [inARow(subject)],
  observe({ folds: all }) {
    const folds = summarisedFolds(all);
    if (folds.length === 0) return AGENT_CALLS_NO_MODEL;
    // An agent is given new facts up to its second summary, so a shorter series may grow with good reason.
    const doubt = `Only ${folds.length} of ${FOLDS_IN_A_ROW} summaries were seen.`;
    return [folds.length < FOLDS_IN_A_ROW ? { folds: [], doubt } : { folds }];
  },
  fault(fold, { earlier, later }) {
    const folds = [...earlier, fold];
    if (later.length > 0 || !keepsGrowing(folds)) return undefined;
    return `With replies of one size, the summary grew fold after fold: ${summarySizes(folds).join(", ")} tokens.`;
  },
  unproven(folds) {
    const count = summarySizes(folds).length;
    return count < FOLDS_IN_A_ROW ? `Only ${count} of ${FOLDS_IN_A_ROW} folds in a row took effect.` : undefined;
  },
};

/** A fold, a new conversation just under the target, and the fold's result with one more message of the user's. */
function calledAgain(subject: CalibratedCompactor): FoldSeries {
  const fresh = subject.once(toppedUp(subject.ordinary), subject.target * 0.95);
  return following(subject.once(subject.ordinary), async (first, turns) => {
    const [other] = await fresh(turns);
    const room = other?.outcome === "declined" ? other.tokensBefore - countTokens(first.messages) : 0;
    if (!other || !tookEffect(first) || (room <= 0 && !subject.trigger)) return [];
    // Long enough to push something out of the tail, so that a second fold has work to do.
    const added = [new Writer({ thousands: 200 }).user(Math.max(0, room / 2))];
    return [await subject.run({ after: first, added }), other];
  });
}

/** How a fold came too soon after the one before it, if it did. */
function hastyFold(fold: CheckedFold, earlier: readonly CheckedFold[], calledEveryTurn: boolean): string | undefined {
  const previous = earlier.at(-1);
  if (!previous) return undefined;
  if (fold.place) {
    // A prune may follow anything, and makes room of its own.
    const summaries = previous.calls.length > 0 && fold.calls.length > 0;
    const hasty = summaries && sizeBefore(fold) - sizeAfter(previous) < fold.window * STEP * AT_ONCE;
    return hasty
      ? `${tokens(sizeBefore(fold))}, when the last fold had left ${tokens(sizeAfter(previous))}`
      : undefined;
  }
  // In the series of `calledAgain`, the second fold is the repeated one, and the third has the new conversation.
  if (earlier.length < 2 || !happened(previous)) return undefined;
  const again = tokens(previous.tokensBefore);
  if (fold.outcome === "declined" && fold.tokensBefore > previous.tokensBefore)
    return `${again}, although it declines a new conversation of ${tokens(fold.tokensBefore)}`;
  return calledEveryTurn ? again : undefined;
}

function lateTrigger({ outcome, before, tokensBefore, window }: CheckedFold): Fault | undefined {
  if (outcome !== "declined" || tokensBefore < window * (FULL - 0.02)) return undefined;
  const bulk = bulkOf(before);
  const seen = `It declined to fold ${tokens(tokensBefore)}${bulk} in a window of ${tokens(window)}, which leaves no room to go on.`;
  return bulk ? { seen, advice: COUNT_ADVICE } : seen;
}

export const triggersInTime: Check = {
  passed: "It folded before the window was full, and no stale figure made it fold again at once.",
  advice: "Fold while there is still room for a tool result and a reply: at 0.8 or 0.9 of the window.",
  experiments: (subject) => [
    subject.once(subject.ordinary),
    ...(subject.size < subject.window * FULL ? [] : [subject.once(toppedUp(subject.ordinary), subject.window * FULL)]),
  ],
  borrowed: (subject) => [
    calledAgain(subject),
    ...hardToCount(subject).map((storyline) => subject.once(storyline, subject.window * FULL)),
  ],
  observe: (agent) => [triggerEvidence(agent)],
  fault(fold, { earlier, trigger }) {
    if (earlier.length === 0) return lateTrigger(fold);
    const size = hastyFold(fold, earlier, trigger === "self");
    const advice =
      "Ignore or remove the `usage` that was reported before the fold, also on kept messages. Keep the trigger well above what a fold leaves.";
    return size && { seen: `It folded again at once, at ${size}.`, advice };
  },
};
