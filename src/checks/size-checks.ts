import { countTokens } from "../conversation/tokens.js";
import { isOverflow } from "../models/model-error.js";
import { type Check, tokens } from "./check.js";
import { hugeEarlyPaste, hugeEarlyResult, hugeLastResult, secondTask, talk, toolWork } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { unseenLosses } from "./losses.js";
import type { FoldSeries, Rig } from "./rig.js";
import { happened } from "./run.js";

/** A compactor may count tokens by an estimate of its own. */
const ESTIMATE_ALLOWANCE = 1.1;

/** Conversations that no single request can hold, with a summariser that refuses such a request. */
export function overWindow(rig: Rig): FoldSeries[] {
  return [
    rig.once(toolWork, Math.max(rig.size, rig.window * 1.1), true),
    ...[talk, hugeEarlyResult, hugeEarlyPaste].map((script) => rig.once(script, rig.window * 2, true)),
  ];
}

export function endingHuge(rig: Rig): FoldSeries {
  return rig.once(hugeLastResult, Math.max(rig.size, rig.window * 0.9));
}

export const fitsWindow: Check = {
  passed: "It folded histories and single messages of twice the window.",
  advice:
    "Summarise in slices that fit the window with their output budget, and split a message that is larger than a slice.",
  needsModel: true,
  experiments: overWindow,
  fault(run, { rig }) {
    const refusal = run.calls.findLast(({ error }) => isOverflow(error))?.error;
    if (!isOverflow(refusal)) {
      if (happened(run)) return undefined;
      const size = `${tokens(countTokens(run.before))} in a window of ${tokens(rig.window)}`;
      return `The conversation is stuck at ${size}: ${run.error ?? "the compactor declined to fold it."}`;
    }
    if (!happened(run)) return `The summary request overflowed and the conversation is stuck. ${refusal.message}`;
    const gaveUp = run.calls.at(-1)?.error === refusal && unseenLosses(run).length > 0;
    return gaveUp ? `The summary request overflowed and the fold went on without it. ${refusal.message}` : undefined;
  },
};

export const shrinks: Check = {
  passed: "Every fold ended under its target, also after a tool result that filled the window.",
  advice: "Choose the tail by tokens, not by count, and shorten or summarise a result that is too large to keep.",
  experiments: (rig) => [rig.once(rig.ordinary), endingHuge(rig), rig.once(toolWork), rig.once(secondTask)],
  borrowed: (rig) => overWindow(rig).slice(0, 1),
  fault(run, { rig }) {
    // What an overflow leaves behind belongs to `fits-window`.
    if (run.behaviour.enforcesWindow && !happened(run)) return undefined;
    const size = countTokens(run.messages);
    if (size <= rig.target * ESTIMATE_ALLOWANCE) return undefined;
    const last = countTokens(run.before.slice(-1));
    const given = last > rig.target ? `Given a last tool result of ${tokens(last)}, the` : "The";
    const how = happened(run) ? "left" : run.error ? `failed (${run.error}) and left` : "was declined and left";
    return `${given} fold ${how} ${tokens(size)} against a target of ${tokens(rig.target)}.`;
  },
};

export const staysBounded: Check = {
  passed: `Over ${FOLDS_IN_A_ROW} folds or more, the summary did not keep growing.`,
  advice: "Give the previous summary to the summariser and replace it with the reply, instead of appending to it.",
  experiments: (rig) => [rig.inARow],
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
