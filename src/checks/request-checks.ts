import { toOpenAIChat } from "../conversation/chat-format.js";
import { fullTextOf, user } from "../conversation/message.js";
import { commonStart } from "../strings.js";
import type { Check } from "./check.js";
import { SYSTEM_PROMPT, shiftedRounds, toolWork } from "./conversations.js";
import { busyEnd, endingHuge, firstCuts, mostFolds, variety } from "./folds.js";
import { brokenReasoning, PAIR_ADVICE, refusalOf, SURROGATE_ADVICE, summaryRequests } from "./refusals.js";
import { type CheckedFold, happened, toolsOf } from "./run.js";
import { repeated } from "./series.js";
import { EMOJI_TWINS } from "./variants.js";

const CUT_POINTS = [
  shiftedRounds(1, 0, 0),
  shiftedRounds(1, 1, 1),
  shiftedRounds(3, 0, 0),
  shiftedRounds(3, 1, 1),
  shiftedRounds(3, 0, 2),
  shiftedRounds(3, 2, 3),
];

export const validRequest: Check = {
  passed: "No provider would refuse a summary request or the next request, wherever the cut fell.",
  advice: PAIR_ADVICE,
  experiments: (rig) => [
    ...[toolWork, ...CUT_POINTS].map((storyline) => rig.once(storyline)),
    busyEnd(rig),
    ...variety(rig),
  ],
  borrowed: (rig) => [...mostFolds(rig), ...EMOJI_TWINS.map((storyline) => rig.once(storyline, rig.window * 1.6))],
  fault(run, { rig }) {
    const { before, messages, calls } = run;
    // Once the assistant has answered, the user speaks next.
    const next = before.at(-1)?.role === "assistant" ? [...messages, user("Go on.")] : messages;
    const requests = [
      ...(happened(run) ? [{ name: "The next request", messages: next, tools: toolsOf(before) }] : []),
      ...summaryRequests(calls, rig.window).map((request, index) => ({
        ...request,
        name: `Summary request ${index + 1}`,
      })),
    ];
    for (const { name, ...prompt } of requests) {
      const refusal = refusalOf(prompt) ?? brokenReasoning(before, prompt.messages, rig.keepsChatSignatures);
      if (refusal) return { ...refusal, seen: `${name} would be refused ${refusal.seen}` };
    }
    return run.outcome === "invalid" ? run.error : undefined;
  },
  remarks(runs) {
    const sent = runs.flatMap(({ calls }) => calls.flatMap(({ request }) => request.messages));
    if (sent.every((message) => fullTextOf(message).isWellFormed())) return {};
    return {
      warning:
        "A summary request holds half of a surrogate pair. The `model` of the compactor's input mends that, but " +
        `Anthropic and DeepSeek refuse it from any other client. ${SURROGATE_ADVICE}`,
    };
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
  borrowed: mostFolds,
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

/** A date, or a time without seconds, is the same in two runs. A log may hold them already. */
function clockIn({ before, messages, endedAt }: CheckedFold): string | undefined {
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
  const given = before.map(fullTextOf).join("\n");
  const found = messages
    .map(fullTextOf)
    .join("\n")
    .match(new RegExp(`\\b(${forms.join("|")})`, "g"));
  return found?.find((time) => !given.includes(time));
}

export const deterministic: Check = {
  passed: "The same input gave the same messages a second later.",
  advice: "Keep clocks, random ids and counters out of the messages. Derive an id from the content that it stands for.",
  needsTime: true,
  experiments: (rig) => [...new Set([rig.ordinary, toolWork])].map((storyline) => repeated(rig, rig.once(storyline))),
  borrowed: (rig) => [endingHuge(rig), ...firstCuts(rig)].map((series) => repeated(rig, series)),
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
