import { tookEffect } from "../compaction/fold.js";
import type { Message } from "../conversation/message.js";
import { answered } from "../subjects/answered.js";
import { type Check, tokens } from "./check.js";
import { secondTask, toolWork } from "./conversations.js";
import { describeLosses } from "./describe-losses.js";
import { endingHuge, firstCuts, overWindow, variety } from "./folds.js";
import { summariesAfter, unseenLosses } from "./losses.js";
import { factsIn, factsLost, listMarkers, readable, summarised } from "./markers.js";
import { type CheckedFold, happened } from "./run.js";
import { inARow, inOneTurn, refolded, twice } from "./series.js";
import { CLOSING, OPENING } from "./summariser.js";

export const keepsTask: Check = {
  passed: "In the middle of a tool loop, the current request was kept or summarised.",
  advice: "Keep the last user message, or show it to the summariser, even when the cut falls inside its turn.",
  experiments: (rig) => [rig.once(secondTask)],
  borrowed: variety,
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
  borrowed: (rig) => [
    rig.once(secondTask),
    endingHuge(rig),
    ...overWindow(rig),
    inARow(rig),
    inOneTurn(rig),
    ...variety(rig),
  ],
  fault(run, { earlier }) {
    const losses = unseenLosses(run, earlier);
    return losses.length > 0 ? describeLosses(run, losses) : undefined;
  },
};

/** Layout and escapes may change on the way. */
function lettersOf(text: string): string {
  return text.replace(/\\n|[^\p{L}\p{N}]/gu, "");
}

/** Says so if a part of a summary is in the result, and none is there from its opening to its close. */
function clippedReply(run: CheckedFold): string | undefined {
  if (!happened(run)) return undefined;
  const [opening, closing] = [lettersOf(OPENING), lettersOf(CLOSING)];
  const letters = (messages: readonly Message[]): string => lettersOf(messages.map(readable).join(""));
  const result = letters(summariesAfter([run]).flat());
  const [opened, closed] = [opening, closing].map((words) => result.split(words).length - 1);
  const replies = run.calls.flatMap((call) => (call.reply && answered(call) ? [call.reply] : []));
  const whole = replies.some(({ message }) => {
    const text = letters([message]);
    return result.includes(text.slice(text.indexOf(opening), text.indexOf(closing) + closing.length));
  });
  if (replies.length === 0 || (opened === closed && (whole || opened === 0))) return undefined;
  return `The summariser wrote ${tokens(replies.at(-1)?.usage.output ?? 0)}, within its budget, and only a part of that reached the context.`;
}

export const carriesForward: Check = {
  passed: "The summary reached the context whole, and its facts were still there after later folds.",
  advice: "Put every reply into the result, and at the next fold keep the summary or show it to the summariser.",
  experiments: (rig) => [inARow(rig), inOneTurn(rig)],
  borrowed: (rig) => [rig.once(rig.ordinary, rig.size, { behaviour: { padTo: rig.target / 5 } }), ...firstCuts(rig)],
  fault(run, { earlier }) {
    const { before, messages, calls } = run;
    const clipped = earlier.length === 0 && clippedReply(run);
    if (clipped)
      return { seen: clipped, advice: "Put the reply into the context whole. To get a shorter one, ask for it." };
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
  experiments: (rig) => [twice(rig)],
  borrowed: (rig) => firstCuts(rig).map((cut) => refolded(rig, cut)),
  fault({ before, messages }, { earlier }) {
    if (earlier.length === 0) return undefined;
    // A third fold has a lower target, which may cost some of the tail.
    const owed = earlier.length === 1 ? before : (summariesAfter(earlier)[0] ?? []);
    const lost = factsLost(owed, messages);
    return lost.length > 0 ? `A second fold, with nothing new, lost ${listMarkers(lost)}.` : undefined;
  },
  unproven: ([, second]) => (second ? undefined : "The first fold was not a valid request."),
};
