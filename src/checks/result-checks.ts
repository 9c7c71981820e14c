import { fullTextOf, type Message, toolCallsOf } from "../conversation/message.js";
import type { Check } from "./check.js";
import { refsIn, summarised } from "./markers.js";
import { type FoldSeries, perRig, type Rig, shared } from "./rig.js";
import { type CheckedFold, happened } from "./run.js";
import { again, following } from "./series.js";
import { openingWith } from "./variants.js";
import { Writer } from "./writer.js";

/** Tried even if no tool is pinned, against the reads around it. */
const SKILL = "skill";

const openingOf = perRig((rig) => shared((tool: string) => rig.once(openingWith(tool, rig.ordinary))));
const failed = (message: Message | undefined): boolean => message?.role === "tool" && message.isError === true;

/** A fold, and the same with one failure told as a success. */
function withAndWithoutFailure(rig: Rig, which: number): FoldSeries {
  return following(openingOf(rig)(SKILL), async (run) => {
    const failure = run.added?.filter(failed)[which];
    const added = run.added?.map((message) => (message === failure ? { ...message, isError: undefined } : message));
    return [await rig.run({ ...again(run), added })];
  });
}

function asked({ calls }: CheckedFold): string {
  return calls
    .map(({ request }) => request.messages.map((message) => `${failed(message)} ${fullTextOf(message)}`).join("\n"))
    .sort()
    .join("\n");
}

export const showsFailures: Check = {
  passed: "No failed result reached the summariser as if it had succeeded.",
  advice: "Mark a failed result in the text that the summariser reads, as in `[tool result, FAILED]`.",
  needsModel: true,
  experiments: (rig) => [0, 1].map((which) => withAndWithoutFailure(rig, which)),
  fault(run, { earlier: [first] }) {
    const at = first?.before.findIndex((message, index) => failed(message) && !failed(run.before[index])) ?? -1;
    const failure = first?.before[at];
    if (!first || !failure || !happened(run) || asked(first) !== asked(run)) return undefined;
    const [marker = ""] = refsIn([failure]);
    if (!refsIn(summarised(first.calls)).has(marker) || refsIn(first.messages.filter(failed)).has(marker))
      return undefined;
    return `The summariser is sent the same text whether the tool result in message ${at} failed or succeeded.`;
  },
  remarks([first]) {
    const shown = refsIn(summarised(first?.calls ?? []));
    const unseen = [...refsIn(first?.before.filter(failed) ?? [])].every((marker) => !shown.has(marker));
    return { note: unseen ? "It was shown no failed result at all." : undefined };
  },
};

/** A fold, and another once the conversation has grown again. */
function foldedTwice(rig: Rig, tool: string): FoldSeries {
  return following(openingOf(rig)(tool), async (after, turns) => {
    const writer = Object.assign(new Writer({ thousands: 200, calls: "later" }), { plantsFacts: false });
    return [await rig.run({ after, added: rig.ordinary(writer, rig.size * 0.8, turns) })];
  });
}

export const keepsPinned: Check = {
  passed: "No skill's result was treated worse than a file's, and those of the pinned tools were kept or summarised.",
  advice:
    "Leave the results of such a tool out of pruning and clipping: keep them, or show the summariser all of them.",
  experiments: (rig) => [openingOf(rig)(SKILL), ...rig.pin.map((tool) => foldedTwice(rig, tool))],
  fault(run, { earlier, rig }) {
    const safe = refsIn([...run.messages, ...summarised([...earlier, run].flatMap(({ calls }) => calls))]);
    const hidden = (message: Message | undefined): boolean =>
      message?.role === "tool" && [...refsIn([message])].some((marker) => !safe.has(marker));
    const calls = run.before.flatMap(toolCallsOf);
    for (const [at, message] of run.before.entries()) {
      const name = calls.find(({ id }) => message.role === "tool" && id === message.toolCallId)?.name ?? "";
      if ((name !== SKILL && !rig.pin.includes(name)) || !hidden(message)) continue;
      const seen = `The result of \`${name}\` (message ${at}) was neither kept whole nor shown to the summariser`;
      if (rig.pin.includes(name)) return `${seen}.`;
      const around = [run.before[at - 2], run.before[at + 2]];
      if (around.every((other) => other?.role === "tool" && !hidden(other)))
        return `${seen}, unlike the results around it.`;
    }
    return undefined;
  },
  remarks: (_, { pin }) => ({ note: pin.length > 0 ? `Pinned: ${pin.join(", ")}.` : undefined }),
};
