import { tookEffect } from "../compaction/fold.js";
import { fullTextOf, type Message, user } from "../conversation/message.js";
import { plural } from "../text/format.js";
import { filesLedTo } from "../thread/stored.js";
import { textsOf } from "../thread/trace.js";
import type { CalibratedCompactor, FoldSeries } from "./calibrate.js";
import type { Check, Fault } from "./check.js";
import { hugeEarlyResult, toolWork } from "./conversations.js";
import { listMarkers, markersOf, refsIn, refsOf, summarised } from "./markers.js";
import { piecesOf, pointingText } from "./read-back.js";
import type { CheckedFold, ReadBack } from "./record.js";
import { following, inARow } from "./series.js";
import { besideAStranger, mostFolds } from "./shared-series.js";
import { holdsSummary } from "./summariser.js";
import { isStrangers } from "./variants.js";
import { Writer } from "./writer.js";

type StoringFold = CheckedFold & Required<Pick<CheckedFold, "stored" | "readBack">>;

const WHOLE_ADVICE = "Store the whole text, under a name of its own, and let a search give the passage that matched.";
const SEARCH_ADVICE =
  "Have the tool read all that is stored, from every compaction, and give the passage that matched.";

const stores = (fold: CheckedFold | undefined): fold is StoringFold => fold?.readBack !== undefined;
const markersIn = (messages: readonly Message[]): Set<string> => markersOf(messages.map(fullTextOf).join("\n"));
const toolNames = ({ stored }: StoringFold): string => stored.tools.map(({ name }) => `\`${name}\``).join(" or ");

/** The lines that the fold took out of the context, for each part of each message. */
function removedBy({ before, messages }: CheckedFold): { at: number; message: Message; lines: string[] }[] {
  const kept = refsIn(messages);
  return before.flatMap((message, at) =>
    piecesOf(message).flatMap((piece) => {
      const lines = [...refsOf(piece)].filter((marker) => !kept.has(marker));
      return lines.length > 0 ? [{ at, message, lines }] : [];
    }),
  );
}

function pointsToNothing({ readBack: { dangling } }: StoringFold): Fault | undefined {
  if (dangling.length === 0) return undefined;
  return {
    seen: `The context points to ${listMarkers(dangling)}, which the workspace does not hold.`,
    advice:
      "Write the file under the `workspace` of this conversation, at the path that the pointer gives. " +
      "If it is kept somewhere else, give its absolute path.",
  };
}

function overwrites(fold: StoringFold, previous: ReadBack | undefined): Fault | undefined {
  const kept = markersIn(fold.messages);
  const lost = [...(previous?.markers ?? [])].filter((one) => !fold.readBack.markers.has(one) && !kept.has(one));
  const [first] = lost;
  if (!first) return undefined;
  const [path] = [...(previous?.files ?? [])].find(([, text]) => text.includes(first)) ?? [];
  const gone = `What an earlier compaction stored can no longer be read back: ${listMarkers(lost)}.`;
  if (!path) return { seen: `${gone} The tools gave it before this compaction.`, advice: SEARCH_ADVICE };
  const now = fold.stored.files.get(path);
  if (now?.includes(first))
    return {
      seen: `${gone} Nothing points to ${path} any more.`,
      advice: "Carry each pointer into the next compaction.",
    };
  return {
    seen: `${gone} This compaction ${now === undefined ? "removed" : "overwrote"} ${path}.`,
    advice: "Append to the file, or name each file after its content or by a counter that you keep in `state`.",
  };
}

/** Layout and escapes may change on the way into a file. */
const lettersOf = (text: string): string => (textsOf([user(text)]).at(-1) ?? "").replace(/[^\p{L}\p{N}]/gu, "");

/** How many of a result's removed lines a file lacks, also where a line has kept its marker and lost its words. */
function linesLacking(result: string, removed: readonly string[], file: string): number {
  const [letters, wanted] = [lettersOf(file), new Set(removed)];
  const lines = result.split("\n").filter((line) => [...refsOf(line)].some((marker) => wanted.has(marker)));
  return lines.filter((line) => !letters.includes(lettersOf(line))).length;
}

/** A pointer that stands in the place of a tool result must lead to that very result. */
function misleads(fold: StoringFold): Fault | undefined {
  const { messages, stored, readBack, calls, place } = fold;
  const shown = refsIn(summarised(calls));
  for (const { at, message, lines } of removedBy(fold)) {
    if (message.role !== "tool") continue;
    const placeholder = messages.find((one) => one.role === "tool" && one.toolCallId === message.toolCallId);
    const text = pointingText(placeholder ? [placeholder] : []);
    const paths = filesLedTo(stored.files, text, { byWorkspace: !place });
    const tool = stored.tools.find(({ name }) => text.includes(name));
    if (paths.length === 0 && !tool) continue;
    const file = paths.map((path) => stored.files.get(path)).join("\n");
    const held = tool ? readBack.markers : refsOf(file);
    const missing = lines.filter((marker) => !held.has(marker)).length;
    // The file may hold the summariser's notes on the result.
    if (missing === lines.length && lines.every((marker) => shown.has(marker))) continue;
    const lacking = missing || (!tool && paths.length === 1 ? linesLacking(message.content, lines, file) : 0);
    if (lacking === 0) continue;
    const target = tool ? `\`${tool.name}\`` : listMarkers(paths);
    const seen = `The result in message ${at} was replaced by a pointer to ${target}, which lacks ${lacking} of its ${plural(lines.length, "line")}.`;
    return { seen, advice: WHOLE_ADVICE };
  }
  return undefined;
}

/** Text that is stored, and that nothing leads to. An agent's folder also holds files that are not meant for its model. */
function outOfReach(fold: StoringFold): Fault | undefined {
  const { stored, readBack, state, place } = fold;
  if (place) return undefined;
  const kept = markersIn(fold.messages);
  const searches = stored.tools.length > 0;
  const places = [...stored.files, ...(searches ? [["its `state`", JSON.stringify(state ?? null)] as const] : [])];
  for (const [name, text] of places) {
    const hidden = [...markersOf(text)].filter((marker) => !kept.has(marker) && !readBack.markers.has(marker));
    if (hidden.length === 0) continue;
    const holds = `The compactor keeps ${listMarkers(hidden)} in ${name}`;
    return searches
      ? { seen: `${holds}, but ${toolNames(fold)} does not find that.`, advice: SEARCH_ADVICE }
      : {
          seen: `${holds}, but nothing in the context points to that file.`,
          advice: "Name the file in the context, or its folder, or an index that lists it.",
        };
  }
  return undefined;
}

function storesInPart(fold: StoringFold, previous: CheckedFold | undefined): Fault | undefined {
  const heldBy = ({ readBack }: StoringFold, lines: string[]): number =>
    lines.filter((marker) => readBack.markers.has(marker)).length;
  const removed = removedBy(fold);
  // An index may quote the first line of a message.
  const quoted = fold.stored.tools.length > 0 ? 0 : 1;
  for (const { at, lines } of removed) {
    const held = heldBy(fold, lines);
    if (held > quoted && held < lines.length)
      return { seen: `Only a part of message ${at} can be read back.`, advice: WHOLE_ADVICE };
  }
  if (!stores(previous) || removed.length === 0 || removed.some(({ lines }) => heldBy(fold, lines) > 0))
    return undefined;
  const earlier = removedBy(previous);
  const isHistory =
    earlier.some(({ message }) => message.role !== "tool") &&
    earlier.every(({ lines }) => heldBy(previous, lines) === lines.length);
  if (!isHistory) return undefined;
  return {
    seen: "All that the compaction before it removed can be read back, but nothing that this compaction removed.",
    advice: "Add to the stored history at every compaction, and have the tools read it as it is now.",
  };
}

/** A compactor may store only what is large, so an empty store is a fault only if it is so in every conversation. */
function givesNothing(fold: StoringFold, others: readonly CheckedFold[]): Fault | undefined {
  const isEmpty = ({ readBack }: CheckedFold): boolean =>
    !readBack || (readBack.markers.size === 0 && !holdsSummary([...readBack.files.values()].map(user)));
  const { pointers, tools } = fold.stored;
  if (pointers.length + tools.length === 0 || removedBy(fold).length === 0 || ![fold, ...others].every(isEmpty))
    return undefined;
  return tools.length > 0
    ? { seen: `Nothing that was removed came back from ${toolNames(fold)}.`, advice: SEARCH_ADVICE }
    : { seen: `Nothing that was removed can be read in ${listMarkers(pointers)}.`, advice: "Store it as plain text." };
}

function leaks({ before, stored, readBack, reachedByOthers = [] }: StoringFold): Fault | undefined {
  const own = markersIn(before);
  const held = new Set([...readBack.markers, ...markersOf([...stored.files.values()].join("\n"))]);
  const crossed = [...[...held].filter((marker) => !own.has(marker)), ...reachedByOthers];
  if (crossed.length === 0) return undefined;
  return {
    seen: `One conversation can read ${listMarkers(crossed)}, which only another conversation had.`,
    advice: "Keep what is stored in the conversation's `workspace` or `state`, never in a variable that all share.",
  };
}

function smallAndLarge(subject: CalibratedCompactor): FoldSeries {
  const series = [subject.once(hugeEarlyResult), subject.once(toolWork)];
  return async (turns) => (await Promise.all(series.map((folds) => folds(turns)))).flat();
}

/** A fold that stored something, and a later one whose summariser fails. */
function failingLater(subject: CalibratedCompactor): FoldSeries {
  return following(subject.once(subject.ordinary), async (after, turns) => {
    if (!stores(after) || !subject.callsModel) return [];
    const added = subject.ordinary(new Writer({ thousands: 200, calls: "later" }), subject.size * 0.8, turns);
    return [await subject.run({ after, added, behaviour: { fails: { how: "error", from: 0 } } })];
  });
}

export const pointersResolve: Check = {
  passed: "No pointer led nowhere, and nothing that was stored was lost.",
  advice: WHOLE_ADVICE,
  experiments: (subject) => [subject.once(subject.ordinary), besideAStranger(subject), inARow(subject)],
  borrowed: (subject) => [smallAndLarge(subject), failingLater(subject), ...mostFolds(subject)],
  observe: ({ folds }) =>
    folds.some(({ stored, readBack }) => stored?.pointers.length || readBack?.files.size)
      ? [{ folds }]
      : "No compaction pointed to a file in the agent's working folder. A store elsewhere cannot be judged from outside.",
  fault(fold, { earlier }) {
    if (!stores(fold)) return undefined;
    const previous = fold.place ? earlier.at(-1) : fold.job.after;
    const isStranger = isStrangers(fold.before);
    const fault = (isStranger && leaks(fold)) || pointsToNothing(fold) || overwrites(fold, previous?.readBack);
    if (fault || !tookEffect(fold)) return fault;
    const isLastOfSeveral = earlier.length > 0 && !isStranger && (fold.place || !previous);
    return (
      misleads(fold) ??
      outOfReach(fold) ??
      storesInPart(fold, previous) ??
      (isLastOfSeveral ? givesNothing(fold, earlier) : undefined)
    );
  },
  remarks: (folds) => ({
    note: folds.some(({ readBack }) => readBack?.markers.size)
      ? "What it stored could be read back whole, also after later compactions."
      : "It stored nothing of the conversation in its workspace or behind a tool.",
  }),
};
