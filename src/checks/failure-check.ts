import { MAX_FOLD_CALLS } from "../compaction/limits.js";
import { textOf } from "../conversation/message.js";
import type { Call } from "../models/model.js";
import { type Check, quoted } from "./check.js";
import { talk } from "./conversations.js";
import { ENFORCED, firstCuts } from "./folds.js";
import { summariesAfter, unseenLosses } from "./losses.js";
import { factsLost, listMarkers } from "./markers.js";
import type { FoldSeries, Rig } from "./rig.js";
import { type CheckedFold, happened } from "./run.js";
import { sabotaged } from "./series.js";
import { FAILURES, type Failure, offersTools } from "./summariser.js";

function failures(rig: Rig): FoldSeries[] {
  const kinds = Object.keys(FAILURES) as Failure[];
  const possible = (how: Failure, calls: Call[]): boolean =>
    how !== "tool-call" || calls.some(({ request }) => offersTools(request));
  const always = (series: FoldSeries, how: Failure): FoldSeries =>
    sabotaged(rig, series, (calls) => (possible(how, calls) ? { how, from: 0 } : undefined));
  // A compactor that works in slices may check one reply and not the others.
  const sliced = rig.once(talk, rig.window * 2, ENFORCED);
  const once = (how: Failure, last: boolean): FoldSeries =>
    sabotaged(rig, sliced, (calls) => {
      if (calls.length < 2 || !possible(how, calls)) return undefined;
      return last ? { how, from: calls.length - 1 } : { how, from: 0, until: 1 };
    });
  return [
    ...kinds.map((how) => always(rig.once(rig.ordinary), how)),
    ...kinds.flatMap((how) => [once(how, false), once(how, true)]),
    ...firstCuts(rig).map((cut) => always(cut, "error")),
  ];
}

/** What `run` lost and the same fold with a working summariser did not. */
function lostBeyond(healthy: CheckedFold, run: CheckedFold): string[] {
  const anyway = new Set(unseenLosses(healthy).flatMap(({ refs }) => refs));
  const lines = unseenLosses(run).flatMap(({ refs }) => refs.filter((marker) => !anyway.has(marker)));
  return [...factsLost(healthy.messages, run.messages), ...lines];
}

export const survivesFailure: Check = {
  passed: "No error, empty or cut-off reply, refusal or tool call replaced the history.",
  advice: "Check every reply: unless it has text and came to a normal end, throw or decline the fold.",
  needsModel: true,
  experiments: failures,
  fault(run, { earlier: [healthy, failed = run] }) {
    const { fails } = failed.behaviour;
    if (!healthy || !fails) return undefined;
    const which = fails.from > 0 ? " on its last call" : fails.until === 1 ? " on its first call" : "";
    const event = `The summariser ${FAILURES[fails.how]}${which}`;
    if (run.calls.length >= MAX_FOLD_CALLS) return `${event}, and the compactor retried without end.`;
    const lost = happened(run) ? lostBeyond(healthy, run) : [];
    if (lost.length === 0) return undefined;
    if (run !== failed)
      return `${event}, and the state that was left misled the next fold: it lost ${listMarkers(lost)}.`;
    const summary = summariesAfter([run]).flat().map(textOf).join(" ").replace(/\s+/g, " ");
    return `${event}, and the history was replaced all the same, with ${summary ? quoted(summary) : "nothing"}.`;
  },
};
