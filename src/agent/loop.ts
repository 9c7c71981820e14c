import { type ToolSpec, toolCallsOf } from "../conversation/message.js";
import type { Transcript } from "../conversation/transcript.js";
import type { Model, Reply, RequestOptions } from "../models/model.js";
import { runToolCall, type Tool } from "./tool.js";

export interface LoopSetup {
  model: Model;
  tools: readonly Tool[];
  options: RequestOptions;
  maxOutputTokens: number;
  /** The most model calls to make. */
  maxSteps: number;
}

export function specsOf(tools: readonly Tool[]): ToolSpec[] {
  return tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
}

/** `specs` with those of `tools`, each in place of one that has its name. */
export function withTools(specs: readonly ToolSpec[], tools: readonly Tool[]): readonly ToolSpec[] {
  if (tools.length === 0) return specs;
  return [...new Map([...specs, ...specsOf(tools)].map((spec) => [spec.name, spec])).values()];
}

/** Lets the model work on `transcript`, appending as it goes, until it calls no tool or runs out of steps. */
export async function runAgent(
  transcript: Transcript,
  { model, tools, options, maxOutputTokens, maxSteps }: LoopSetup,
): Promise<Reply[]> {
  const replies: Reply[] = [];
  while (replies.length < maxSteps) {
    const messages = transcript.context;
    const reply = await model.complete({
      ...options,
      messages,
      tools: specsOf(tools),
      maxOutputTokens,
      cacheAfter: [messages.length - 1],
    });
    replies.push(reply);
    transcript.append([reply.message]);
    const calls = toolCallsOf(reply.message);
    if (calls.length === 0) break;
    for (const call of calls) transcript.append([await runToolCall(call, tools)]);
  }
  return replies;
}
