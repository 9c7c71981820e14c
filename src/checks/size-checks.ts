import { MOST_KEPT } from "../conversation/folds.js";
import { fullTextOf, type Message, toolCallsOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { isOverflow } from "../models/model-error.js";
import { sizeAfter, sizeBefore, summarisedFolds } from "./agent/observe.js";
import { windowEvidence } from "./agent/requests.js";
import { type CalibratedCompactor, ESTIMATE_ALLOWANCE, type FoldSeries, perCompactor } from "./calibrate.js";
import { AGENT_CALLS_NO_MODEL, type Check, tokens } from "./check.js";
import { secondTask, talk, toolWork } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { unseenLosses } from "./losses.js";
import { type CheckedFold, happened } from "./record.js";
import { base64AsText, IMAGE_COUNT_ADVICE, isMostlyImages, screenshots } from "./screenshots.js";
import { inARow } from "./series.js";
import { ENFORCED, endingHuge, logCuts, overWindow, variety } from "./shared-series.js";
import { soleTool, UNKNOWN_TOOL, withEachTool, withUnknownTool } from "./tool-names.js";
import { fileWriting, inChinese, toppedUp } from "./variants.js";

/** The share of the window at which not even a short reply has room. */
export const FULL = 0.98;
/** Under this share of the window, an agent that prunes a little and often only pays more for its cache. */
const NEARLY_FULL = 0.8;

export const COUNT_ADVICE =
  "Count with a tokeniser or by UTF-8 bytes, not by characters, and count the arguments of tool calls too.";

const TOOL_ADVICE =
  "Shrink the results of every tool but those that you exempt. If the agent's tools are a fixed set, name those " +
  "that give long results with --tools (tools).";

/** Conversations whose tokens an estimate may miss. A pruner does not answer for arguments. */
export const hardToCount = perCompactor((subject) =>
  [inChinese(subject.ordinary), ...(subject.onlyPrunes ? [] : [fileWriting])].map(toppedUp),
);

function fullOfScreenshots(subject: CalibratedCompactor): FoldSeries[] {
  return [subject.once(screenshots, Math.max(subject.size, subject.window * FULL))];
}

/** What holds most of the tokens, if an estimate may miss it. */
export function bulkOf(messages: readonly Message[]): string {
  if (isMostlyImages(messages)) return " of mostly screenshots";
  const all = messages.map(fullTextOf).join("");
  if ((all.match(/\p{Script=Han}/gu)?.length ?? 0) > all.length / 4) return " of mostly Chinese text";
  const written = messages.flatMap(toolCallsOf).reduce((sum, call) => sum + call.arguments.length, 0);
  return written > all.length / 2 ? " of mostly tool arguments" : "";
}

export const fitsWindow: Check = {
  passed: "It compacted histories and single messages of twice the window.",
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
      return `The conversation is stuck at ${size}: ${fold.error ?? "the compactor declined to compact it."}`;
    }
    if (!happened(fold)) return `The summary request overflowed and the conversation is stuck. ${refusal.message}`;
    const gaveUp = fold.calls.at(-1)?.error === refusal && unseenLosses(fold).length > 0;
    return gaveUp
      ? `The summary request overflowed and the compaction went on without it. ${refusal.message}`
      : undefined;
  },
};

/** A compactor is held to its target. An agent is given none, so its fold must only make room where room is needed. */
function endsTooLarge(fold: CheckedFold): boolean {
  if (!fold.place) return countTokens(fold.messages) > fold.target * ESTIMATE_ALLOWANCE;
  const needsRoom = fold.calls.length > 0 || sizeAfter(fold) > fold.window * NEARLY_FULL;
  return needsRoom && sizeAfter(fold) > sizeBefore(fold) * MOST_KEPT;
}

export const shrinks: Check = {
  passed:
    "Every compaction ended under its target size, even for Chinese text and for a tool result that filled the window.",
  advice:
    "Choose the latest messages to keep by their tokens, not by their number, and shorten or summarise a result that is too large to keep.",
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
    ...new Set([...withEachTool(subject), withUnknownTool(subject)]),
  ],
  withImages: fullOfScreenshots,
  observe: ({ folds }) => [
    { folds, passed: `Every compaction made room. The most left was ${tokens(Math.max(0, ...folds.map(sizeAfter)))}.` },
  ],
  fault(fold, { tools = [] }) {
    const { job, target } = fold;
    const tool = fold.place ? undefined : soleTool(fold);
    // A user who has named the agent's tools has said that it calls no other.
    if (tool === UNKNOWN_TOOL && tools.length > 0) return undefined;
    // What an overflow leaves behind belongs to `fits-window`, and a varied conversation may be under a trigger.
    if (((job.behaviour?.enforcesWindow || job.origin) && !happened(fold)) || !endsTooLarge(fold)) return undefined;
    if (fold.place)
      return {
        seen: `The compaction left ${tokens(sizeAfter(fold))} of ${tokens(sizeBefore(fold))}.`,
        advice: "Choose the latest messages to keep by their tokens, and stay well under the trigger.",
      };
    const size = countTokens(fold.messages);
    const last = countTokens(fold.before.slice(-1));
    const given =
      last > target
        ? `Given a last ${fold.before.at(-1)?.role === "tool" ? "tool result" : "message"} of ${tokens(last)}, the`
        : "The";
    const how = happened(fold) ? "left" : fold.error ? `failed (${fold.error}) and left` : "was declined and left";
    const bulk = bulkOf(fold.messages);
    const seen = `${given} compaction ${how} ${tokens(size)}${bulk} against a target of ${tokens(target)}.`;
    if (isMostlyImages(fold.messages)) return { seen, advice: IMAGE_COUNT_ADVICE };
    if (tool === UNKNOWN_TOOL || (tools.includes(tool ?? "") && last <= target))
      return { seen: `${seen} All results were those of \`${tool}\`.`, advice: TOOL_ADVICE };
    return bulk && last <= target ? { seen, advice: COUNT_ADVICE } : seen;
  },
  remarks(folds, { onlyPrunes }) {
    const skipsUnknown = folds.some((fold) => soleTool(fold) === UNKNOWN_TOOL && endsTooLarge(fold));
    const notes = [
      onlyPrunes && "It shrinks only tool results, so something else has to shrink talk and tool arguments.",
      skipsUnknown &&
        "It leaves the results of an unknown tool as they are, so a new tool has to be added to its list.",
    ];
    return { note: notes.filter(Boolean).join("\n") };
  },
};

export const staysBounded: Check = {
  passed: `Over ${FOLDS_IN_A_ROW} compactions or more, the summary did not keep growing.`,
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
    return `With replies of one size, the summary grew with every compaction: ${summarySizes(folds).join(", ")} tokens.`;
  },
  unproven(folds) {
    const count = summarySizes(folds).length;
    return count < FOLDS_IN_A_ROW ? `Only ${count} of ${FOLDS_IN_A_ROW} compactions in a row took effect.` : undefined;
  },
};
