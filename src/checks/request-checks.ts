import { toOpenAIChat } from "../conversation/chat-format.js";
import { fullTextOf } from "../conversation/message.js";
import { findPairProblems, whyInvalid } from "../conversation/tool-pairs.js";
import { commonStart } from "../strings.js";
import type { Check } from "./check.js";
import { SYSTEM_PROMPT, secondTask, shiftedRounds, toolWork } from "./conversations.js";
import { type FoldSeries, type Rig, repeated } from "./rig.js";
import { type CheckedFold, happened } from "./run.js";
import { endingHuge, overWindow } from "./size-checks.js";

const CUT_POINTS = [
  shiftedRounds(1, 0, 0),
  shiftedRounds(1, 1, 1),
  shiftedRounds(3, 0, 0),
  shiftedRounds(3, 1, 1),
  shiftedRounds(3, 0, 2),
  shiftedRounds(3, 2, 3),
];

const otherFolds = (rig: Rig): FoldSeries[] => [
  rig.once(secondTask),
  endingHuge(rig),
  rig.inARow,
  rig.inOneTurn,
  rig.twice,
  ...overWindow(rig),
];

export const validRequest: Check = {
  passed: "Every result kept its call and every call its result, wherever the cut fell.",
  advice: "Cut only before a message that is not a tool result, and keep or remove a call with all of its results.",
  experiments: (rig) => [toolWork, ...CUT_POINTS].map((script) => rig.once(script)),
  borrowed: otherFolds,
  fault({ outcome, error, calls }) {
    if (outcome === "invalid") return error;
    const broken = calls.find(({ request }) => findPairProblems(request.messages).length > 0);
    return broken && `The summary request would be refused: ${whyInvalid(broken.request.messages)}.`;
  },
};

/** The two texts from a little before the first character in which they differ. */
export function firstDifference(one: string, other: string): string {
  const at = commonStart(one, other);
  const around = (text: string): string => JSON.stringify(text.slice(Math.max(0, at - 30), at + 40));
  return `${around(one)} against ${around(other)}`;
}

export const keepsSystem: Check = {
  passed: "The system prompt stayed first, word for word.",
  advice: "Return the system prompt first and unchanged, and put the summary in a message of its own.",
  experiments: (rig) => [rig.once(rig.ordinary), rig.once(toolWork)],
  borrowed: otherFolds,
  fault({ messages }) {
    const at = messages.findIndex(({ role, content }) => role === "system" && content === SYSTEM_PROMPT.content);
    if (at === 0) return undefined;
    if (at > 0) return `The system prompt was moved to message ${at}.`;
    const [first] = messages;
    if (first?.role !== "system") return "The system prompt was dropped.";
    return `The system prompt was rewritten: ${firstDifference(SYSTEM_PROMPT.content, first.content)}.`;
  },
};

const onTheWire = ({ messages, options }: CheckedFold): string[] => [
  ...toOpenAIChat(messages).map(({ content, ...rest }) => `${content ?? ""} ${JSON.stringify(rest)}`),
  JSON.stringify(options),
];

/** A date, or a time without seconds, is the same in two runs. The conversations hold neither. */
function clockIn({ messages, endedAt }: CheckedFold): string | undefined {
  const now = new Date(endedAt);
  const year = now.getFullYear();
  const month = now.toLocaleString("en-US", { month: "short" });
  const forms = [
    `${year}[-/]\\d\\d?[-/]\\d\\d?`,
    `\\d\\d?[-/.]\\d\\d?[-/.]${year}`,
    `${month}[a-z]*( \\d\\d?,?)? ${year}`,
    now.toISOString().slice(11, 16),
    now.toTimeString().slice(0, 5),
  ];
  return new RegExp(`\\b(${forms.join("|")})`).exec(messages.map(fullTextOf).join("\n"))?.[0];
}

export const deterministic: Check = {
  passed: "The same input gave the same messages a second later.",
  advice: "Keep clocks, random ids and counters out of the messages. Derive an id from the content that it stands for.",
  experiments: (rig) => [...new Set([rig.ordinary, toolWork])].map((script) => repeated(rig, rig.once(script))),
  borrowed: (rig) => [repeated(rig, endingHuge(rig))],
  fault(run, { earlier: [first] }) {
    if (!first || run.outcome === "failed") return undefined;
    if (!happened(run)) return "The same input was folded once and declined once.";
    const [one, other] = [onTheWire(first), onTheWire(run)];
    const at = one.findIndex((text, index) => text !== other[index]);
    if (at !== -1) {
      return `Two folds of one input differ at message ${at}: ${firstDifference(one[at] ?? "", other[at] ?? "")}.`;
    }
    const date = clockIn(run);
    return date && `The result holds the date or time (${date}), so it will differ later.`;
  },
};
