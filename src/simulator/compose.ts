import type { JsonObject, Part } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import {
  LONGEST_SUMMARY_HEADER,
  PURPOSE_HEADER,
  REASONING_EXTRACTION,
  REPLY_BUDGET_HEADER,
  type StopReason,
} from "../models/model.js";
import { thinkingBudget } from "../models/profile.js";
import { fieldsOf, replyConstraintsOf, toolChoiceOf } from "../wire/body.js";
import { longThinkingTokens } from "./long-thinking.js";
import type { Arrival } from "./refusal.js";
import { reasons } from "./rules.js";
import { ANY_OBJECT, sampleOf } from "./sample.js";
import { type Binding, callId } from "./signatures.js";

const ANSWER = "This is a simulated reply.";
const THOUGHT = "This is simulated reasoning, and says nothing.";
const FILLER = "No model read the conversation, so this line only takes up the room that a summary would.\n";

/** What the model wrote. `tokens` includes `reasoningTokens`. */
export interface Composition {
  content: Part[];
  stop: StopReason;
  refusalCategory?: string;
  tokens: number;
  reasoningTokens: number;
}

export const REFUSED_QUOTE: Composition = {
  content: [],
  stop: "refusal",
  refusalCategory: REASONING_EXTRACTION,
  tokens: 0,
  reasoningTokens: 0,
};

/** The output budget without its room for thinking, where foldcheck's client has said what that is. */
export function replyBudgetOf({ headers }: Arrival): number | undefined {
  return Number(headers.get(REPLY_BUDGET_HEADER)) || undefined;
}

/**
 * A digest of `tokens` tokens. Its number differs between conversations, as real summaries do: equal texts would
 * give cache hits that no model gets. Nine digits are always three tokens.
 */
export function digestText(prefix: string, tokens: number): string {
  const number = String(Number.parseInt(prefix.slice(0, 7), 16)).padStart(9, "0");
  const opening = `## Summary\nSimulated digest ${number}.\n`;
  const room = Math.max(0, tokens - countText(opening));
  const line = countText(FILLER);
  const words = Array(room % line).fill("and");
  return opening + FILLER.repeat(Math.floor(room / line)) + words.join(" ");
}

function reasoningPart({ api }: Arrival, binding: Binding, id: string): Part {
  const signature = binding.signReasoning(THOUGHT);
  if (api === "chat") return { type: "reasoning", text: THOUGHT };
  const summary = [{ type: "summary_text", text: THOUGHT }];
  const block: JsonObject =
    api === "messages"
      ? { type: "thinking", thinking: THOUGHT, signature }
      : { id: `rs_${id}`, type: "reasoning", summary, encrypted_content: signature };
  return { type: "reasoning", text: THOUGHT, provider: { api, block } };
}

function answerPart(arrival: Arrival, binding: Binding, id: string): Part {
  const { body, headers, request } = arrival;
  const purpose = headers.get(PURPOSE_HEADER);
  const { forcedTool, responseFormat } = replyConstraintsOf(body);
  const text = purpose === "summary" ? digestText(binding.prefix, summaryTokens(arrival)) : ANSWER;
  const write = (index: number): string => (index === 0 ? text : "simulated");
  const tool = request.tools?.find(({ name }) => name === forcedTool) ?? request.tools?.[0];
  if (tool && (forcedTool || (toolChoiceOf(body) === "auto" && purpose === "tool-call"))) {
    const input = JSON.stringify(sampleOf(tool.parameters, purpose === "summary" ? write : undefined));
    return { type: "tool-call", id: callId(id, reasons(arrival)), name: tool.name, arguments: input };
  }
  return {
    type: "text",
    text: responseFormat ? JSON.stringify(sampleOf(responseFormat.schema ?? ANY_OBJECT, write)) : text,
  };
}

/** Half the output budget, without a thinking budget that was added on top of it. */
export function summaryTokens(arrival: Arrival): number {
  const { body, headers, request, profile } = arrival;
  const stated = profile.reasoningStyle === "budget" ? Number(fieldsOf(body.thinking).budget_tokens ?? 0) : 0;
  const implied = profile.thinkingOnTop && request.reasoning ? thinkingBudget(request.reasoning) : 0;
  const budget = Math.min(request.maxOutputTokens, profile.maxOutput);
  // Another client's request may have added nothing.
  const half = Math.floor((replyBudgetOf(arrival) ?? budget - (stated || (implied < budget ? implied : 0))) / 2);
  return Math.min(half, Number(headers.get(LONGEST_SUMMARY_HEADER)) || half);
}

/** The reply that a request's purpose calls for, cut off if it needs more than `room` tokens. */
export function compose(arrival: Arrival, binding: Binding, { id, room }: { id: string; room: number }): Composition {
  const answer = answerPart(arrival, binding, id);
  const text = answer.type === "tool-call" ? `${answer.name} ${answer.arguments}` : (answer.text ?? "");
  const tokens = countText(text);
  const thought = Math.min(longThinkingTokens(arrival), room);
  if (thought + tokens > room) {
    const start = answer.type === "text" ? text.slice(0, Math.floor((text.length * (room - thought)) / tokens)) : "";
    return {
      content: start ? [{ type: "text", text: start }] : [],
      stop: "length",
      tokens: room,
      reasoningTokens: thought,
    };
  }
  const thinks = thought > 0 || (reasons(arrival) && tokens + countText(THOUGHT) <= room);
  const reasoningTokens = thinks ? thought || countText(THOUGHT) : 0;
  // OpenAI's Chat API bills reasoning and does not return it.
  const shown = thinks && !(arrival.api === "chat" && arrival.profile.dialect === "openai");
  return {
    content: shown ? [reasoningPart(arrival, binding, id), answer] : [answer],
    stop: answer.type === "tool-call" ? "tool-calls" : "end",
    tokens: tokens + reasoningTokens,
    reasoningTokens,
  };
}
