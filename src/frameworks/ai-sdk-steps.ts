import { AI_SDK_FORMAT } from "../conversation/ai-sdk-format.js";
import { type Message, textOf } from "../conversation/message.js";
import { type Fields, fieldsIn } from "../conversation/notes.js";
import { writeWhole } from "../conversation/round-trip.js";
import { countMessage, countTokens } from "../conversation/tokens.js";
import { pairGroups } from "../conversation/tool-pairs.js";
import { NO_USAGE, promptTokens, type Usage } from "../models/usage.js";

/** The AI SDK keeps usage on its steps, and not on its messages. */
export function withoutUsage(message: Message): Message {
  if (message.role !== "assistant") return message;
  const { usage: _usage, ...plain } = message;
  return plain;
}

function stepUsage(usage: Usage): Fields {
  const { uncachedInput, cacheRead, cacheWrite, output } = usage;
  return {
    inputTokens: promptTokens(usage),
    inputTokenDetails: { noCacheTokens: uncachedInput, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite },
    outputTokens: output,
    outputTokenDetails: {},
    totalTokens: promptTokens(usage) + output,
  };
}

/**
 * One step for each of the model's turns, with the fields that a trigger reads. Where a turn's usage is not known,
 * it is counted. `promptSize` is the size of what stands before the messages.
 */
export function stepsOf(messages: readonly Message[], promptSize: number): Fields[] {
  const steps: Fields[] = [];
  let sent = promptSize;
  for (const group of pairGroups(messages)) {
    const [reply] = group;
    if (reply?.role === "assistant") {
      const written = writeWhole(AI_SDK_FORMAT, group.map(withoutUsage));
      const content = written.flatMap((message) => message.content).map(fieldsIn);
      const toolCalls = content.filter(({ type }) => type === "tool-call");
      const results = content.filter(({ type }) => type === "tool-result");
      steps.push({
        stepNumber: steps.length,
        text: textOf(reply),
        toolCalls,
        toolResults: results.map((result) => ({ ...result, output: fieldsIn(result.output).value })),
        finishReason: toolCalls.length > 0 ? "tool-calls" : "stop",
        usage: stepUsage(reply.usage ?? { ...NO_USAGE, uncachedInput: sent, output: countMessage(reply) }),
        response: { messages: written },
      });
    }
    sent += countTokens(group);
  }
  return steps;
}
