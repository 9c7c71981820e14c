import { withWorkspaceAs } from "../agent/workspace.js";
import { fullTextOf, type Message, toolCallsOf } from "../conversation/message.js";
import { type CalibratedCompactor, type FoldSeries, memoised, perCompactor } from "./calibrate.js";
import type { Check } from "./check.js";
import { lostUnseen } from "./losses.js";
import { refsIn, summarised } from "./markers.js";
import { type CheckedFold, happened } from "./record.js";
import { following } from "./series.js";
import { openingWith } from "./variants.js";
import { Writer } from "./writer.js";

/** A tool of this name is tried even if none is pinned. Its result must fare no worse than the file reads around it. */
const SKILL = "skill";

const openingOf = perCompactor((subject) =>
  memoised((tool: string) => subject.once(openingWith(tool, subject.ordinary))),
);
const failed = (message: Message | undefined): boolean => message?.role === "tool" && message.isError === true;

/** A fold, and the same with one failure told as a success. */
function withAndWithoutFailure(subject: CalibratedCompactor, which: number): FoldSeries {
  return following(openingOf(subject)(SKILL), async (fold) => {
    const failure = fold.job.added?.filter(failed)[which];
    const added = fold.job.added?.map((message) =>
      message === failure ? { ...message, isError: undefined } : message,
    );
    return [await subject.run({ ...fold.job, added })];
  });
}

function asked({ calls }: CheckedFold): string {
  return calls
    .map(({ request }) => request.messages.map((message) => `${failed(message)} ${fullTextOf(message)}`).join("\n"))
    .map((text) => withWorkspaceAs(text, "."))
    .sort()
    .join("\n");
}

export const showsFailures: Check = {
  passed: "No failed result reached the summariser as if it had succeeded.",
  advice: "Mark a failed result in the text that the summariser reads, as in `[tool result, FAILED]`.",
  needsModel: true,
  experiments: (subject) => [0, 1].map((which) => withAndWithoutFailure(subject, which)),
  observe: () => "The scripted calls only read files, and none of them fails.",
  fault(fold, { earlier: [first] }) {
    const at = first?.before.findIndex((message, index) => failed(message) && !failed(fold.before[index])) ?? -1;
    const failure = first?.before[at];
    if (!first || !failure || !happened(fold) || asked(first) !== asked(fold)) return undefined;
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
function foldedTwice(subject: CalibratedCompactor, tool: string): FoldSeries {
  return following(openingOf(subject)(tool), async (after, turns) => {
    const writer = Object.assign(new Writer({ thousands: 200, calls: "later" }), { plantsFacts: false });
    return [await subject.run({ after, added: subject.ordinary(writer, subject.size * 0.8, turns) })];
  });
}

export const keepsPinned: Check = {
  passed: "No skill's result was treated worse than a file's, and those of the pinned tools were kept or summarised.",
  advice:
    "Leave the results of such a tool out of pruning and clipping: keep them, or show the summariser all of them.",
  experiments: (subject) => [openingOf(subject)(SKILL), ...subject.pin.map((tool) => foldedTwice(subject, tool))],
  observe: () => "The scripted calls use one tool, so no other can be pinned.",
  fault(fold, { earlier, pin = [] }) {
    const unseen = lostUnseen(fold, earlier);
    const hidden = (message: Message | undefined): boolean =>
      message?.role === "tool" && [...refsIn([message])].some((marker) => unseen.has(marker));
    const calls = fold.before.flatMap(toolCallsOf);
    for (const [at, message] of fold.before.entries()) {
      const name = calls.find(({ id }) => message.role === "tool" && id === message.toolCallId)?.name ?? "";
      if ((name !== SKILL && !pin.includes(name)) || !hidden(message)) continue;
      const seen = `The result of \`${name}\` (message ${at}) was neither kept whole nor shown to the summariser`;
      if (pin.includes(name)) return `${seen}.`;
      const around = [fold.before[at - 2], fold.before[at + 2]];
      if (around.every((other) => other?.role === "tool" && !hidden(other)))
        return `${seen}, unlike the results around it.`;
    }
    return undefined;
  },
  remarks: (_, { pin = [] }) => ({ note: pin.length > 0 ? `Pinned: ${pin.join(", ")}.` : undefined }),
};
