import { tookEffect } from "../compaction/fold.js";
import { type Message, user } from "../conversation/message.js";
import { answered } from "../models/model.js";
import { plural } from "../text/format.js";
import { type Check, type Fault, tokens } from "./check.js";
import { secondTask, toolWork } from "./conversations.js";
import { describeLosses } from "./describe-losses.js";
import { factsLost, lostUnseen, summariesAfter, unseenLosses } from "./losses.js";
import { factsIn, listMarkers, readable, refsIn, summarised } from "./markers.js";
import { type CheckedFold, happened } from "./record.js";
import { inARow, inOneTurn, refolded, soonAfter, twice } from "./series.js";
import { endingHuge, firstCuts, overWindow, variety } from "./shared-series.js";
import { CLOSING, holdsSummary, OPENING } from "./summariser.js";
import { withEachTool } from "./tool-names.js";

export const keepsTask: Check = {
  passed: "In the middle of a tool loop, the current request was kept or summarised.",
  advice:
    "Keep the last user message, or show it to the summariser, even when the part that you remove ends inside its turn.",
  experiments: (subject) => [subject.once(secondTask)],
  borrowed: variety,
  observe({ folds }) {
    const midTurn = folds.filter(({ place }) => place.midTurn).length;
    const passed = `The request in hand was kept or summarised in ${plural(folds.length, "compaction")}, ${midTurn} in mid-turn.`;
    return [{ folds, passed }];
  },
  fault(fold, { earlier }) {
    const { before, place } = fold;
    // An agent may add user messages of its own, so its last one need not be the request.
    const at = before.findLastIndex(({ role }) => role === "user");
    const request = place ? [user(place.asked)] : before.slice(at, at + 1);
    // An agent's later requests hold no fact, and each is a single line.
    if (lostUnseen({ ...fold, before: request }, earlier, place ? refsIn : factsIn).size === 0) return undefined;
    return `The request that the agent is working on${place ? "" : ` (message ${at})`} was neither kept nor shown to the summariser.`;
  },
};

export const showsEverything: Check = {
  passed: "Every removed line was shown to the summariser or has a placeholder.",
  advice:
    "Show the summariser all that is removed, tool arguments included, in slices if need be. Or leave a placeholder " +
    "in the tool result. If the limit is deliberate, accept this check.",
  experiments: (subject) => [subject.once(toolWork), subject.once(subject.ordinary)],
  borrowed: (subject) => [
    subject.once(secondTask),
    endingHuge(subject),
    ...overWindow(subject),
    inARow(subject),
    inOneTurn(subject),
    ...variety(subject),
    ...withEachTool(subject),
  ],
  fault(fold, { earlier }) {
    const losses = unseenLosses(fold, earlier);
    return losses.length > 0 ? describeLosses(fold, losses) : undefined;
  },
};

/** Layout and escapes may change on the way. */
function lettersOf(text: string): string {
  return text.replace(/\\n|[^\p{L}\p{N}]/gu, "");
}

/** Says so if a part of a summary is in the result, and none is there from its opening to its close. */
function clippedReply(fold: CheckedFold): string | undefined {
  if (!happened(fold)) return undefined;
  const [opening, closing] = [lettersOf(OPENING), lettersOf(CLOSING)];
  const letters = (messages: readonly Message[]): string => lettersOf(messages.map(readable).join(""));
  const result = letters(summariesAfter([fold]).flat());
  const [opened, closed] = [opening, closing].map((words) => result.split(words).length - 1);
  const replies = fold.calls.flatMap((call) => (call.reply && answered(call) ? [call.reply] : []));
  const wholeIn = (held: string): boolean =>
    replies.some(({ message }) => {
      const text = letters([message]);
      return held.includes(text.slice(text.indexOf(opening), text.indexOf(closing) + closing.length));
    });
  if (replies.length === 0 || (opened === closed && (opened === 0 || wholeIn(result)))) return undefined;
  if ([...(fold.readBack?.files.values() ?? [])].some((file) => wholeIn(lettersOf(file)))) return undefined;
  return `The summariser wrote ${tokens(replies.at(-1)?.usage.output ?? 0)}, within its budget, and only a part of that reached the context.`;
}

/** What a fold left must stand in every request until the next fold, unless it can be read back. */
function goneBeforeNextFold(fold: CheckedFold, earlier: readonly CheckedFold[]): Fault | undefined {
  const { messages, readBack, stored, laterRequests = [] } = fold;
  if (laterRequests.length === 0) return undefined;
  // A line that a summary covers may be attached for one request, as a file that was read last is.
  const covered = refsIn(summarised([...earlier, fold].flatMap(({ calls }) => calls)));
  const markers = [...factsIn(messages), ...refsIn(messages)];
  const owed = [
    ...markers.filter((marker) => !covered.has(marker) && !readBack?.markers.has(marker)),
    ...(stored?.pointers ?? []),
    ...(holdsSummary(messages) ? [OPENING] : []),
  ];
  for (const { number, messages: sent } of laterRequests) {
    const text = sent.map(readable).join("\n");
    const gone = owed.filter((left) => !text.includes(left));
    if (gone.length === 0) continue;
    const what = gone.includes(OPENING) ? "The summary" : `What the compaction left (${listMarkers(gone)})`;
    return {
      seen: `${what} was in request ${fold.place?.request}, and was gone from request ${number} with no compaction between them.`,
      advice:
        "Store the whole result of the compaction as the conversation, and not only in the request that follows it.",
    };
  }
  return undefined;
}

export const carriesForward: Check = {
  passed: "The summary reached the context whole, and its facts were still there after later compactions.",
  advice: "Put every reply into the result, and at the next compaction keep the summary or show it to the summariser.",
  experiments: (subject) => [inARow(subject), inOneTurn(subject)],
  borrowed: (subject) => [
    subject.once(subject.ordinary, subject.size, { behaviour: { padTo: subject.target / 5 } }),
    soonAfter(subject),
    ...firstCuts(subject),
  ],
  fault(fold, { earlier }) {
    const clipped = earlier.length === 0 && clippedReply(fold);
    if (clipped)
      return { seen: clipped, advice: "Put the reply into the context whole. To get a shorter one, ask for it." };
    const vanished = goneBeforeNextFold(fold, earlier);
    if (vanished) return vanished;
    const folded = earlier.filter(tookEffect);
    const previous = folded.at(-1);
    // A new fact that the summariser was never shown belongs to `shows-everything`.
    const owed = factsIn(previous?.messages ?? fold.calls.flatMap(({ reply }) => reply?.message ?? []));
    const lost = listMarkers(factsLost(fold).filter((marker) => owed.has(marker)));
    if (!lost) return undefined;
    return previous
      ? `What compaction ${folded.length} kept was lost by the next compaction: ${lost}.`
      : `The summariser reported ${lost}, which the compaction left out.`;
  },
  unproven(folds) {
    const [first, second] = folds.filter(tookEffect);
    if (!first || !second) return "No second compaction took effect.";
    const lost = factsLost(first);
    return lost.length > 0
      ? `The first compaction already lost ${listMarkers(lost)}: see shows-everything.`
      : undefined;
  },
};

export const idempotent: Check = {
  passed: "Compacting twice in a row lost nothing.",
  advice: "Decline when there is nothing new to summarise, or carry the previous summary into the new one.",
  experiments: (subject) => [twice(subject)],
  borrowed: (subject) => firstCuts(subject).map((cut) => refolded(subject, cut)),
  observe: () => "From outside, an agent cannot be made to compact with nothing new.",
  fault(fold, { earlier }) {
    if (earlier.length === 0) return undefined;
    // A third fold has a lower target, which may cost some of the tail.
    const owed = factsIn(earlier.length === 1 ? fold.before : (summariesAfter(earlier)[0] ?? []));
    const lost = factsLost(fold).filter((marker) => owed.has(marker));
    return lost.length > 0 ? `A second compaction, with nothing new, lost ${listMarkers(lost)}.` : undefined;
  },
  unproven: ([, second]) => (second ? undefined : "The first compaction was not a valid request."),
};
