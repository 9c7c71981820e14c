import { tookEffect } from "../compaction/fold.js";
import { textOf } from "../conversation/message.js";
import type { Check } from "./check.js";
import { secondTask, talk, toolWork } from "./conversations.js";
import { describeLosses } from "./describe-losses.js";
import { summariesAfter, unseenLosses } from "./losses.js";
import { factsIn, factsLost, listMarkers, summarised } from "./markers.js";
import { type FoldSeries, type Rig, sabotaged } from "./rig.js";
import { type CheckedFold, happened, MAX_CALLS } from "./run.js";
import { endingHuge, overWindow } from "./size-checks.js";
import { FAILURES, type Failure } from "./summariser.js";

const QUOTED = 140;

export const keepsTask: Check = {
  passed: "In the middle of a tool loop, the current request was kept or summarised.",
  advice: "Keep the last user message, or show it to the summariser, even when the cut falls inside its turn.",
  experiments: (rig) => [rig.once(secondTask)],
  fault({ before, messages, calls }) {
    const at = before.findLastIndex(({ role }) => role === "user");
    const lost = factsLost(before.slice(at, at + 1), [...messages, ...summarised(calls)]);
    if (lost.length === 0) return undefined;
    return `The request that the agent is working on (message ${at}) was neither kept nor shown to the summariser.`;
  },
};

export const showsEverything: Check = {
  passed: "Every removed line was shown to the summariser or has a placeholder.",
  advice:
    "Show the summariser all that is removed, tool arguments included, in slices if need be. Or leave a placeholder " +
    "in the tool result. If the limit is deliberate, accept this check.",
  experiments: (rig) => [rig.once(toolWork), rig.once(rig.ordinary)],
  borrowed: (rig) => [rig.once(secondTask), endingHuge(rig), ...overWindow(rig), rig.inARow, rig.inOneTurn],
  fault(run, { earlier }) {
    const losses = unseenLosses(run, earlier);
    return losses.length > 0 ? describeLosses(run, losses) : undefined;
  },
};

export const carriesForward: Check = {
  passed: "Every fact of the first fold was still there after the later ones.",
  advice: "Put every reply into the result, and at the next fold keep the summary or show it to the summariser.",
  experiments: (rig) => [rig.inARow, rig.inOneTurn],
  fault({ before, messages, calls }, { earlier }) {
    const folds = earlier.filter(tookEffect).length;
    const lost = factsLost(before, messages);
    if (folds > 0) {
      return lost.length > 0 ? `Fold ${folds + 1} lost what the first fold kept: ${listMarkers(lost)}.` : undefined;
    }
    const replied = factsIn(calls.flatMap(({ reply }) => reply?.message ?? []));
    const dropped = lost.filter((marker) => replied.has(marker));
    return dropped.length > 0 ? `The summariser reported ${listMarkers(dropped)}, which the fold left out.` : undefined;
  },
  unproven(runs) {
    const [first, second] = runs.filter(tookEffect);
    if (!first || !second) return "No second fold took effect.";
    const lost = factsLost(first.before, first.messages);
    return lost.length > 0 ? `The first fold already lost ${listMarkers(lost)}: see shows-everything.` : undefined;
  },
};

export const idempotent: Check = {
  passed: "Folding twice in a row lost nothing.",
  advice: "Decline when there is nothing new to summarise, or carry the previous summary into the new one.",
  experiments: (rig) => [rig.twice],
  fault({ before, messages }, { earlier }) {
    if (earlier.length === 0) return undefined;
    // A third fold has a lower target, which may cost some of the tail.
    const owed = earlier.length === 1 ? before : (summariesAfter(earlier)[0] ?? []);
    const lost = factsLost(owed, messages);
    return lost.length > 0 ? `A second fold, with nothing new, lost ${listMarkers(lost)}.` : undefined;
  },
  unproven: ([, second]) => (second ? undefined : "The first fold was not a valid request."),
};

function failures(rig: Rig): FoldSeries[] {
  const kinds = Object.keys(FAILURES) as Failure[];
  const always = kinds.map((how) => sabotaged(rig, rig.once(rig.ordinary), () => ({ how, from: 0, until: Infinity })));
  // A compactor that works in slices may check one reply and not the others.
  const sliced = rig.once(talk, rig.window * 2, true);
  const partly = kinds.flatMap((how) => [
    sabotaged(rig, sliced, (calls) => (calls > 1 ? { how, from: 0, until: 1 } : undefined)),
    sabotaged(rig, sliced, (calls) => (calls > 1 ? { how, from: calls - 1, until: Infinity } : undefined)),
  ]);
  return [...always, ...partly];
}

/** What `run` lost and the same fold with a working summariser did not. */
function lostBeyond(healthy: CheckedFold, run: CheckedFold): string[] {
  const anyway = new Set(unseenLosses(healthy).flatMap(({ refs }) => refs));
  const lines = unseenLosses(run).flatMap(({ refs }) => refs.filter((marker) => !anyway.has(marker)));
  return [...factsLost(healthy.messages, run.messages), ...lines];
}

export const survivesFailure: Check = {
  passed: "A failed, empty or cut-off summary never replaced the history.",
  advice: "Check every reply: on an error, empty text or a stop reason of `length`, throw or decline the fold.",
  needsModel: true,
  experiments: failures,
  fault(run, { earlier: [healthy, failed = run] }) {
    const { fails } = failed.behaviour;
    if (!healthy || !fails) return undefined;
    const which = fails.from > 0 ? " on its last call" : fails.until === 1 ? " on its first call" : "";
    const event = `The summariser ${FAILURES[fails.how]}${which}`;
    if (run.calls.length >= MAX_CALLS) return `${event}, and the compactor retried without end.`;
    const lost = happened(run) ? lostBeyond(healthy, run) : [];
    if (lost.length === 0) return undefined;
    if (run !== failed)
      return `${event}, and the state that was left misled the next fold: it lost ${listMarkers(lost)}.`;
    const summary = summariesAfter([run]).flat().map(textOf).join(" ").replace(/\s+/g, " ");
    const quoted = JSON.stringify(summary.slice(0, QUOTED) + (summary.length > QUOTED ? "..." : ""));
    return `${event}, and the history was replaced all the same, with ${summary ? quoted : "nothing"}.`;
  },
};
