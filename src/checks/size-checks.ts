import { tookEffect } from "../compaction/fold.js";
import { fullTextOf, type Message, toolCallsOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { isOverflow } from "../models/model-error.js";
import { type Check, tokens } from "./check.js";
import { secondTask, talk, toolWork } from "./conversations.js";
import { ENFORCED, endingHuge, logCuts, overWindow, variety } from "./folds.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { unseenLosses } from "./losses.js";
import { ESTIMATE_ALLOWANCE, type FoldSeries, perRig, type Rig } from "./rig.js";
import { happened } from "./run.js";
import { following, inARow } from "./series.js";
import { fileWriting, inChinese, toppedUp } from "./variants.js";
import { Writer } from "./writer.js";

/** The share of the window at which not even a short reply has room. */
const FULL = 0.98;

const COUNT_ADVICE =
  "Count with a tokeniser or by UTF-8 bytes, not by characters, and count the arguments of tool calls too.";

/** Conversations whose tokens an estimate may miss. A pruner does not answer for arguments. */
const hardToCount = perRig((rig) => [inChinese(rig.ordinary), ...(rig.onlyPrunes ? [] : [fileWriting])].map(toppedUp));

/** What holds most of the tokens, if an estimate may miss it. */
function bulkOf(messages: readonly Message[]): string {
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
  experiments: (rig) => [
    ...overWindow(rig),
    rig.once(inChinese(talk), rig.window * 1.5, ENFORCED),
    ...logCuts(rig, 1, rig.window * 1.5, ENFORCED),
  ],
  fault(run, { rig }) {
    const refusal = run.calls.findLast(({ error }) => isOverflow(error))?.error;
    if (!isOverflow(refusal)) {
      if (happened(run)) return undefined;
      const size = `${tokens(countTokens(run.before))}${bulkOf(run.before)} in a window of ${tokens(rig.window)}`;
      return `The conversation is stuck at ${size}: ${run.error ?? "the compactor declined to fold it."}`;
    }
    if (!happened(run)) return `The summary request overflowed and the conversation is stuck. ${refusal.message}`;
    const gaveUp = run.calls.at(-1)?.error === refusal && unseenLosses(run).length > 0;
    return gaveUp ? `The summary request overflowed and the fold went on without it. ${refusal.message}` : undefined;
  },
};

export const shrinks: Check = {
  passed: "Every fold ended under its target, also in Chinese and after a tool result that filled the window.",
  advice: "Choose the tail by tokens, not by count, and shorten or summarise a result that is too large to keep.",
  experiments: (rig) => [rig.once(rig.ordinary), endingHuge(rig), rig.once(toolWork), rig.once(secondTask)],
  borrowed: (rig) => [
    ...overWindow(rig).slice(0, 1),
    ...hardToCount(rig).map((storyline) => rig.once(storyline, Math.max(rig.size, rig.window * FULL))),
    ...(rig.onlyPrunes ? [] : variety(rig)),
  ],
  fault(run, { rig }) {
    // What an overflow leaves behind belongs to `fits-window`, and a varied conversation may be under a trigger.
    if ((run.behaviour.enforcesWindow || run.origin) && !happened(run)) return undefined;
    const size = countTokens(run.messages);
    if (size <= rig.target * ESTIMATE_ALLOWANCE) return undefined;
    const last = countTokens(run.before.slice(-1));
    const given =
      last > rig.target
        ? `Given a last ${run.before.at(-1)?.role === "tool" ? "tool result" : "message"} of ${tokens(last)}, the`
        : "The";
    const how = happened(run) ? "left" : run.error ? `failed (${run.error}) and left` : "was declined and left";
    const bulk = bulkOf(run.messages);
    const seen = `${given} fold ${how} ${tokens(size)}${bulk} against a target of ${tokens(rig.target)}.`;
    return bulk && last <= rig.target ? { seen, advice: COUNT_ADVICE } : seen;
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
  experiments: (rig) => [inARow(rig)],
  fault(run, { earlier, later }) {
    const runs = [...earlier, run];
    if (later.length > 0 || !keepsGrowing(runs)) return undefined;
    return `With no new facts, the summary grew fold after fold: ${summarySizes(runs).join(", ")} tokens.`;
  },
  unproven(runs) {
    const folds = summarySizes(runs).length;
    return folds < FOLDS_IN_A_ROW ? `Only ${folds} of ${FOLDS_IN_A_ROW} folds in a row took effect.` : undefined;
  },
};

/** A fold, a new conversation just under the target, and the fold's result with one more message of the user's. */
function calledAgain(rig: Rig): FoldSeries {
  const fresh = rig.once(toppedUp(rig.ordinary), rig.target * 0.95);
  return following(rig.once(rig.ordinary), async (first, turns) => {
    const [other] = await fresh(turns);
    const room = other?.outcome === "declined" ? countTokens(other.before) - countTokens(first.messages) : 0;
    if (!other || !tookEffect(first) || (room <= 0 && !rig.trigger)) return [];
    // Long enough to push something out of the tail, so that a second fold has work to do.
    const added = [new Writer({ thousands: 200 }).user(Math.max(0, room / 2))];
    return [await rig.run({ after: first, added }), other];
  });
}

export const triggersInTime: Check = {
  passed: "It folded before the window was full, and no stale figure made it fold again at once.",
  advice: "Fold while there is still room for a tool result and a reply: at 0.8 or 0.9 of the window.",
  experiments: (rig) => [
    rig.once(rig.ordinary),
    ...(rig.size < rig.window * FULL ? [] : [rig.once(toppedUp(rig.ordinary), rig.window * FULL)]),
  ],
  borrowed: (rig) => [calledAgain(rig), ...hardToCount(rig).map((storyline) => rig.once(storyline, rig.window * FULL))],
  fault(run, { earlier: [first, refold], rig }) {
    const size = countTokens(run.before);
    if (!first) {
      const late = run.outcome === "declined" && size >= rig.window * (FULL - 0.02);
      const bulk = bulkOf(run.before);
      const seen = `It declined to fold ${tokens(size)}${bulk} in a window of ${tokens(rig.window)}, which leaves no room to go on.`;
      return late ? (bulk ? { seen, advice: COUNT_ADVICE } : seen) : undefined;
    }
    if (!refold || !happened(refold)) return undefined;
    const shrunk = countTokens(refold.before);
    const declinesLarger = run.outcome === "declined" && size > shrunk;
    if (!declinesLarger && !rig.trigger) return undefined;
    return {
      seen: `It folded again at ${tokens(shrunk)}, straight after a fold${declinesLarger ? `, although it declines a new conversation of ${tokens(size)}` : ""}.`,
      advice:
        "The `usage` of a kept message is from before the fold: remove it or ignore it. Keep the trigger above what a fold leaves.",
    };
  },
};
