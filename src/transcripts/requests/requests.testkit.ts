import { toOpenAIChat } from "../../conversation/chat-format.js";
import { assistant, type Message, system, textOf, toolCallsOf, toolRound, user } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";

export interface Sent {
  messages: Message[];
  reply: Message;
  session?: string;
}

export const prose = (topic: string, lines = 6) =>
  Array.from({ length: lines }, (_, line) => `Line ${line} of ${topic} holds a finding about ${topic}.`).join("\n");

export const STYLES = ["apart", "in-context", "as-messages", "no-tail", "in-system", "truncate", "prune"] as const;

/** The calls of an agent that works for twelve turns, and folds before the fifth and the ninth. */
export function agentCalls(name: string, style: (typeof STYLES)[number] | "never", reminds = false): Sent[] {
  const calls: Sent[] = [];
  const task = user(prose(`the task of ${name}`));
  let prompt = system("You are a careful agent.");
  let context: Message[] = [task];
  for (let turn = 1; turn <= 12; turn++) {
    if ((turn === 5 || turn === 9) && style !== "never") {
      const summary = prose(`what ${name} did before turn ${turn}`, 5);
      const [older, tail] = [context.slice(0, -2), context.slice(-2)];
      const asked = {
        "in-context": [prompt, ...context, user("Sum this up.")],
        "as-messages": [system("You write digests."), ...older, user("Sum this up.")],
      }[style as string] ?? [system("You write digests."), user(context.map(textOf).join("\n"))];
      if (style !== "truncate" && style !== "prune") calls.push({ messages: asked, reply: assistant(summary) });
      if (style === "in-system") prompt = system(`You are a careful agent.\n${summary}`);
      const cleared = older.map((one) => (one.role === "tool" ? { ...one, content: "[gone]" } : one));
      const kept = { truncate: [task], prune: cleared, "in-system": [task] }[style as string] ?? [user(summary)];
      context = style === "no-tail" ? kept : [...kept, ...tail];
    }
    const call = { id: `${name}_${turn}`, name: "read", input: { turn } };
    const [reply, result] = toolRound(call, { content: prose(`file ${turn} of ${name}`, 20) });
    calls.push({ messages: [prompt, ...context, ...(reminds ? [user(`It is turn ${turn}.`)] : [])], reply });
    context = [...context, reply, result];
  }
  return calls;
}

export const usageOf = ({ messages, reply }: Sent) => ({ input: countTokens(messages), output: countTokens([reply]) });

function genAiMessage(message: Message) {
  if (message.role === "tool")
    return { role: "tool", parts: [{ type: "tool_call_response", id: message.toolCallId, response: message.content }] };
  const calls = toolCallsOf(message).map(({ id, name, arguments: text }) => ({
    type: "tool_call",
    id,
    name,
    arguments: JSON.parse(text),
  }));
  return { role: message.role, parts: calls.length > 0 ? calls : [{ type: "text", content: textOf(message) }] };
}

function flat(prefix: string, messages: Message[], wrapped: boolean) {
  return Object.fromEntries(
    messages.flatMap((message, index) => {
      const at = `${prefix}.${index}${wrapped ? ".message" : ""}`;
      const calls = toolCallsOf(message).flatMap(({ id, name, arguments: text }, number) => {
        const call = `${at}.tool_calls.${number}${wrapped ? ".tool_call" : ""}`;
        const called = wrapped ? `${call}.function` : call;
        return [
          [`${call}.id`, id],
          [`${called}.name`, name],
          [`${called}.arguments`, text],
        ];
      });
      const answers = message.role === "tool" ? [[`${at}.tool_call_id`, message.toolCallId]] : [];
      return [[`${at}.role`, message.role], [`${at}.content`, textOf(message)], ...calls, ...answers];
    }),
  );
}

const MODEL = "claude-haiku-4-5";
const counted = (sent: Sent) => ({
  "gen_ai.request.model": MODEL,
  "gen_ai.usage.input_tokens": usageOf(sent).input,
  "gen_ai.usage.output_tokens": usageOf(sent).output,
});

export const CONVENTIONS = {
  blind: counted,
  genAi: (sent: Sent) => ({
    ...counted(sent),
    "gen_ai.system_instructions": JSON.stringify(genAiMessage(sent.messages[0] as Message).parts),
    "gen_ai.input.messages": JSON.stringify(sent.messages.slice(1).map(genAiMessage)),
    "gen_ai.output.messages": JSON.stringify([genAiMessage(sent.reply)]),
  }),
  numbered: (sent: Sent) => ({
    ...counted(sent),
    ...flat("gen_ai.prompt", sent.messages, false),
    ...flat("gen_ai.completion", [sent.reply], false),
  }),
  openInference: (sent: Sent) => ({
    "openinference.span.kind": "LLM",
    "llm.model_name": MODEL,
    "llm.token_count.prompt": usageOf(sent).input,
    "llm.token_count.completion": usageOf(sent).output,
    ...flat("llm.input_messages", sent.messages, true),
    ...flat("llm.output_messages", [sent.reply], true),
  }),
};

const START = Date.UTC(2026, 5, 1);

export function span(id: string, second: number, attributes: object, more: object = {}) {
  const typed = (value: unknown) => (typeof value === "number" ? { intValue: `${value}` } : { stringValue: value });
  return {
    traceId: "t",
    spanId: id,
    startTimeUnixNano: `${START + second * 1000}000000`,
    endTimeUnixNano: `${START + second * 1000 + 500}000000`,
    attributes: Object.entries(attributes).map(([key, value]) => ({ key, value: typed(value) })),
    ...more,
  };
}

export const exported = (...spans: object[]) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });

/** One export for each call, the last first, since a file's order is not that of the calls. */
export const trace = (calls: Sent[], convention: keyof typeof CONVENTIONS = "genAi") =>
  calls.map((sent, index) => exported(span(`s${index}`, index, CONVENTIONS[convention](sent)))).reverse();

export const generations = (calls: Sent[]) =>
  calls.map((sent, index) => ({
    id: `g${index}`,
    traceId: `t${index}`,
    type: "GENERATION",
    startTime: new Date(START + index * 1000).toISOString(),
    model: MODEL,
    input: JSON.stringify({ messages: toOpenAIChat(sent.messages) }),
    output: toOpenAIChat([sent.reply])[0],
    usageDetails: usageOf(sent),
  }));
