import { tookEffect } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import { sizeAfter, sizeBefore } from "./agent/observe.js";
import { triggerEvidence } from "./agent/requests.js";
import { STEP } from "./agent/turn-writer.js";
import type { CalibratedCompactor, FoldSeries } from "./calibrate.js";
import { type Check, type Fault, tokens } from "./check.js";
import { toolWork } from "./conversations.js";
import { defaultPricing } from "./fold-price.js";
import { AT_ONCE, earlyFold, NEARLY_EMPTY, thrashing } from "./pace.js";
import { type CheckedFold, happened } from "./record.js";
import { following, turnAfterTurn } from "./series.js";
import { bulkOf, COUNT_ADVICE, FULL, hardToCount } from "./size-checks.js";
import { toppedUp } from "./variants.js";
import { Writer } from "./writer.js";

/** The shares of the window at which a compactor that triggers itself is expected to decline. */
const EARLY = [0.1, NEARLY_EMPTY * 0.8] as const;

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
      ? `${tokens(sizeBefore(fold))}, when the last compaction had left ${tokens(sizeAfter(previous))}`
      : undefined;
  }
  // In the series of `calledAgain`, the second fold is the repeated one, and the third has the new conversation.
  if (earlier.length < 2 || fold.job.after || !happened(previous)) return undefined;
  const again = tokens(previous.tokensBefore);
  if (fold.outcome === "declined" && fold.tokensBefore > previous.tokensBefore)
    return `${again}, although it declines a new conversation of ${tokens(fold.tokensBefore)}`;
  return calledEveryTurn ? again : undefined;
}

function lateTrigger({ outcome, before, tokensBefore, window }: CheckedFold): Fault | undefined {
  if (outcome !== "declined" || tokensBefore < window * (FULL - 0.02)) return undefined;
  const bulk = bulkOf(before);
  const seen = `It declined to compact ${tokens(tokensBefore)}${bulk} in a window of ${tokens(window)}, which leaves no room to go on.`;
  return bulk ? { seen, advice: COUNT_ADVICE } : seen;
}

export const triggersInTime: Check = {
  passed: "It compacted before the window was full, and no stale figure made it compact again at once.",
  advice: "Compact while there is still room for a tool result and a reply: at 0.8 or 0.9 of the window.",
  experiments: (subject) => [
    subject.once(subject.ordinary),
    ...(subject.size < subject.window * FULL ? [] : [subject.once(toppedUp(subject.ordinary), subject.window * FULL)]),
  ],
  borrowed: (subject) => [
    calledAgain(subject),
    ...hardToCount(subject).map((storyline) => subject.once(storyline, subject.window * FULL)),
    ...(subject.trigger
      ? [turnAfterTurn(subject), ...EARLY.map((share) => subject.once(toolWork, subject.window * share))]
      : []),
    ...(subject.trigger && subject.ordinary !== toolWork
      ? [subject.once(subject.ordinary, subject.window * EARLY[1])]
      : []),
  ],
  observe: (agent) => [triggerEvidence(agent)],
  fault(fold, { earlier, later, trigger, pricing = defaultPricing() }) {
    if (earlier.length === 0) return lateTrigger(fold);
    const thrashes = later.length === 0 && thrashing([...earlier, fold], pricing);
    if (thrashes) return thrashes;
    const size = hastyFold(fold, earlier, trigger === "self");
    const advice =
      "Ignore or remove the `usage` that was reported before the compaction, also on kept messages. Keep the trigger well above what a compaction leaves.";
    return size && { seen: `It compacted again at once, at ${size}.`, advice };
  },
  remarks(folds, { trigger, pricing = defaultPricing() }) {
    // When any other compactor folds is its caller's choice.
    const unprompted = folds.filter(({ place, job }) => place || (trigger && !job.after));
    return { warning: earlyFold(unprompted, pricing) };
  },
};
