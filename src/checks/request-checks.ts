import { withWorkspaceAs } from "../agent/workspace.js";
import { toOpenAIChat } from "../conversation/chat-format.js";
import { fullTextOf, systemPromptOf, user } from "../conversation/message.js";
import { prefixEvidence, refusalEvidence } from "./agent/requests.js";
import { cacheLossFault, cacheLossOf } from "./cache-loss.js";
import { type Check, firstDifference } from "./check.js";
import { shiftedRounds, toolWork } from "./conversations.js";
import { type CheckedFold, happened } from "./record.js";
import {
  brokenReasoning,
  budgetRefusal,
  PAIR_ADVICE,
  refusalOf,
  SURROGATE_ADVICE,
  summaryRequests,
} from "./refusals.js";
import { repeated, turnAfterTurn } from "./series.js";
import { busyEnd, endingHuge, firstCuts, mostFolds, variety } from "./shared-series.js";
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
  passed: "No provider would refuse a summary request or the next request, wherever the history was split.",
  advice: PAIR_ADVICE,
  experiments: (subject) => [
    ...[toolWork, ...CUT_POINTS].map((storyline) => subject.once(storyline)),
    busyEnd(subject),
    ...variety(subject),
  ],
  borrowed: (subject) => [
    ...mostFolds(subject),
    ...EMOJI_TWINS.map((storyline) => subject.once(storyline, subject.window * 1.6)),
  ],
  observe: (agent) => [refusalEvidence(agent)],
  fault(fold, { keepsChatSignatures = false, maxOutput }) {
    const { before, messages, tools, calls, window } = fold;
    // Once the assistant has answered, the user speaks next.
    const next = before.at(-1)?.role === "assistant" ? [...messages, user("Go on.")] : messages;
    const requests = [
      ...(happened(fold) ? [{ name: "The next request", messages: next, tools }] : []),
      ...summaryRequests(calls, window).map((request, index) => ({
        ...request,
        name: `Summary request ${index + 1}`,
      })),
    ];
    for (const { name, ...prompt } of requests) {
      const refusal = refusalOf(prompt) ?? brokenReasoning(before, prompt.messages, keepsChatSignatures);
      if (refusal) return { ...refusal, seen: `${name} would be refused ${refusal.seen}` };
    }
    for (const [index, { request }] of calls.entries()) {
      const refusal = budgetRefusal(request.maxOutputTokens, maxOutput);
      if (refusal) return { ...refusal, seen: `Summary request ${index + 1} would be refused ${refusal.seen}` };
    }
    return fold.outcome === "invalid" ? fold.error : undefined;
  },
  remarks(folds) {
    if (folds.flatMap(({ shown }) => shown).every((message) => fullTextOf(message).isWellFormed())) return {};
    return {
      warning:
        "A summary request holds half of a surrogate pair. The `model` of the compactor's input mends that, but " +
        `Anthropic and DeepSeek refuse it from any other client. ${SURROGATE_ADVICE}`,
    };
  },
};

export const keepsSystem: Check = {
  passed: "The system prompt stayed first, word for word.",
  advice: "Return the system prompt first and unchanged, and put the summary in a message of its own.",
  experiments: (subject) => [subject.once(subject.ordinary), subject.once(toolWork)],
  borrowed: mostFolds,
  fault({ before, messages }, { varyingLines }) {
    // Lines that change without a fold belong to `deterministic`.
    const steady = (prompt: string): string =>
      prompt
        .split("\n")
        .filter((_, index) => !varyingLines?.has(index))
        .join("\n");
    const given = systemPromptOf(before);
    const at = messages.findIndex(({ role, content }) => role === "system" && steady(content) === steady(given));
    if (!given || at === 0) return undefined;
    if (at > 0) return `The system prompt was moved to message ${at}.`;
    if (!systemPromptOf(messages)) return "The system prompt was dropped.";
    return `The system prompt was rewritten: ${firstDifference(steady(given), steady(systemPromptOf(messages)))}.`;
  },
};

/** Each conversation has a workspace of its own, so that path is no difference. */
const onTheWire = ({ messages, options }: CheckedFold): string[] =>
  [
    ...toOpenAIChat(messages).map(({ content, ...rest }) => `${content ?? ""} ${JSON.stringify(rest)}`),
    JSON.stringify(options),
  ].map((text) => withWorkspaceAs(text, "[workspace]"));

/** A date, or a time without seconds, would not differ between two folds. One that the input holds is no fault. */
function clockIn({ before, messages, timing }: CheckedFold): string | undefined {
  const now = new Date(timing?.endedAt ?? Date.now());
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
  experiments: (subject) =>
    [...new Set([subject.ordinary, toolWork])].map((storyline) => repeated(subject, subject.once(storyline))),
  borrowed: (subject) => [
    ...[endingHuge(subject), ...firstCuts(subject)].map((series) => repeated(subject, series)),
    ...(subject.maxCacheLoss === undefined ? [] : [turnAfterTurn(subject)]),
  ],
  observe: (agent) => [prefixEvidence(agent)],
  fault(fold, { earlier, later, maxCacheLoss }) {
    const [first] = earlier;
    if (fold.job.after)
      return later.length > 0 ? undefined : cacheLossFault(cacheLossOf([...earlier, fold]), maxCacheLoss);
    if (!first || fold.outcome === "failed") return undefined;
    if (!happened(fold)) return "The same input was compacted once and declined once.";
    const [one, other] = [onTheWire(first), onTheWire(fold)];
    const at = one.findIndex((text, index) => text !== other[index]);
    if (at !== -1) {
      return `Two compactions of one input differ at message ${at}: ${firstDifference(one[at] ?? "", other[at] ?? "")}.`;
    }
    const date = clockIn(fold);
    return date && `The result holds the date or time (${date}), so it will differ later.`;
  },
};
