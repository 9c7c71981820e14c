import { MAX_FOLD_CALLS } from "../compaction/limits.js";
import { textOf } from "../conversation/message.js";
import { stageFailures, TITLE_LINES } from "./agent/failures.js";
import type { CalibratedCompactor, FoldSeries } from "./calibrate.js";
import { type Check, quoted } from "./check.js";
import { talk } from "./conversations.js";
import { factsLost, summariesAfter, unseenLosses } from "./losses.js";
import { listMarkers, refsIn, summarised } from "./markers.js";
import { type CheckedFold, happened } from "./record.js";
import { sabotaged } from "./series.js";
import { ENFORCED, firstCuts } from "./shared-series.js";
import { BAD_REPLIES, FAILURES, type Failure, possibleFailures } from "./summariser.js";

const SUMMARY_END = 120;

function failures(subject: CalibratedCompactor): FoldSeries[] {
  const kinds = Object.keys(FAILURES) as Failure[];
  const always = (series: FoldSeries, how: Failure): FoldSeries =>
    sabotaged(subject, series, (calls) => (possibleFailures(calls).includes(how) ? { how, from: 0 } : undefined));
  // A compactor that works in slices may check one reply and not the others.
  const sliced = subject.once(talk, subject.window * 2, ENFORCED);
  const once = (how: Failure, last: boolean): FoldSeries =>
    sabotaged(subject, sliced, (calls) => {
      if (calls.length < 2 || !possibleFailures(calls).includes(how)) return undefined;
      return last ? { how, from: calls.length - 1 } : { how, from: 0, until: 1 };
    });
  return [
    ...kinds.map((how) => always(subject.once(subject.ordinary), how)),
    ...kinds.flatMap((how) => [once(how, false), once(how, true)]),
    ...firstCuts(subject).map((cut) => always(cut, "error")),
  ];
}

const unseenLines = (fold: CheckedFold): string[] => unseenLosses(fold).flatMap(({ refs }) => refs);

/** Whether the fold had no summary to go by. A request for a title may have been answered all the same. */
const lacksSummary = ({ calls }: CheckedFold): boolean => refsIn(summarised(calls)).size <= TITLE_LINES;

/** The markers that `fold` lost, and that the `healthy` fold with a working summariser gives it no excuse for. */
function lostBeyond(healthy: CheckedFold, fold: CheckedFold): string[] {
  if (fold.place) {
    // An agent's healthy fold was in another conversation, so it can excuse a kind of loss but no single marker.
    const lines = lacksSummary(fold) ? unseenLines(fold) : [];
    return [...(factsLost(healthy).length === 0 ? factsLost(fold) : []), ...lines];
  }
  const anyway = new Set([...factsLost(healthy), ...unseenLines(healthy)]);
  return [...factsLost(fold), ...unseenLines(fold)].filter((marker) => !anyway.has(marker));
}

function badReplyIn({ messages }: CheckedFold): string | undefined {
  return BAD_REPLIES.find((text) => messages.some((message) => textOf(message).includes(text)));
}

/** Quotes what stands in the history's place. Agents wrap it in long fixed text, so there the reply or the end is quoted. */
function describeReplacement(fold: CheckedFold): string {
  const summary = summariesAfter([fold]).flat().map(textOf).join(" ").replace(/\s+/g, " ").trim();
  const reply = badReplyIn(fold);
  if (fold.place && summary.length > SUMMARY_END)
    return reply
      ? `text that holds that reply, ${quoted(reply)}`
      : `text that ends ${quoted(summary.slice(-SUMMARY_END))}`;
  return summary ? quoted(summary) : "nothing";
}

export const survivesFailure: Check = {
  passed: "No error, empty or cut-off reply, broken stream, refusal or tool call replaced the history.",
  advice: "Check every reply: unless it has text and came to a normal end, throw or decline the compaction.",
  needsModel: true,
  experiments: failures,
  observe: stageFailures,
  fault(fold, { earlier: [healthy, failed = fold] }) {
    const fails = failed.job.behaviour?.fails;
    if (!healthy || !fails) return undefined;
    const which = fails.from > 0 ? " on its last call" : fails.until === 1 ? " on its first call" : "";
    const event = `The summariser ${FAILURES[fails.how]}${which}`;
    if (fold.calls.length >= MAX_FOLD_CALLS) return `${event}, and the compactor retried without end.`;
    // To fall back on a stored history is sound. To pass a broken reply off as its summary is not.
    const judged = badReplyIn(fold) ? { ...fold, readBack: undefined } : fold;
    const lost = happened(fold) ? lostBeyond(healthy, judged) : [];
    if (lost.length === 0) return undefined;
    if (fold.place ? lacksSummary(fold) : fold === failed)
      return `${event}, and the history was replaced all the same, with ${describeReplacement(fold)}.`;
    return `${event}, and the state that was left misled the next compaction: it lost ${listMarkers(lost)}.`;
  },
};
