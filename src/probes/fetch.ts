import { runToolCall, type Tool } from "../agent/tool.js";
import { withWorkspaceAs } from "../agent/workspace.js";
import { type ToolResult, toolCallsOf } from "../conversation/message.js";
import type { Model, ModelRequest, Reply } from "../models/model.js";
import { isOverflow } from "../models/model-error.js";
import { sumKnown, totalOf } from "../models/prices.js";
import { sum } from "../stats/sum.js";
import type { Answer } from "./outcome.js";
import { type Key, mentions } from "./score.js";

/** How a reader may fetch what a compactor has stored. */
export interface Fetching {
  tools: readonly Tool[];
  /** How many times it may call them before it answers. */
  steps: number;
}

const CALL_LENGTH = 200;

/** A task is judged by its other calls, so a reply that makes one is the answer. */
function wantsToFetch(reply: Reply, { tools }: Fetching, key: Key): boolean {
  const fetches = toolCallsOf(reply.message).map(({ name }) => tools.some((tool) => tool.name === name));
  return fetches.includes(true) && !(key.scoresCalls && fetches.includes(false));
}

/** Runs the reader's calls until it answers or is out of steps. Gives its last request and reply, and what it fetched. */
export async function answerAfterFetching(
  model: Model,
  first: ModelRequest,
  key: Key,
  fetching: Fetching | undefined,
): Promise<{ request: ModelRequest; reply: Reply; fetched?: Answer["fetched"] }> {
  let [request, reply] = [first, await model.complete(first)];
  const [replies, calls, results]: [Reply[], string[], ToolResult[]] = [[], [], []];
  while (fetching && replies.length < fetching.steps && wantsToFetch(reply, fetching, key)) {
    const messages = [...request.messages, reply.message];
    for (const call of toolCallsOf(reply.message)) {
      // Text has about four characters to a token, so one result takes at most a quarter of the window.
      const result = await runToolCall(call, fetching.tools, { longestResult: model.profile.window });
      calls.push(withWorkspaceAs(`${call.name}(${call.arguments})`, "[workspace]").slice(0, CALL_LENGTH));
      results.push(result);
      messages.push(result);
    }
    try {
      reply = await model.complete({ ...request, messages });
    } catch (error) {
      if (isOverflow(error)) break;
      throw error;
    }
    request = { ...request, messages };
    replies.push(reply);
  }
  if (calls.length === 0) return { request, reply };
  const fetched = {
    steps: replies.length,
    calls,
    found: results.some(({ content, isError }) => !isError && mentions(content, key.accept)),
    costUsd: model.profile.prices && sumKnown(replies.map(({ costUsd }) => costUsd)),
    tokens: sum(replies.map(({ usage }) => totalOf(usage))),
  };
  return { request, reply, fetched };
}
