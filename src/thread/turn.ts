import { sharedPrefixLength } from "../conversation/compare.js";
import { type Message, systemPromptLength, type ToolSpec, user } from "../conversation/message.js";
import { type Model, type Reply, type RequestOptions, wrapModel } from "../models/model.js";
import { isOverflow } from "../models/model-error.js";
import type { Trial } from "../trials/trials.js";
import type { CacheMarkers } from "./markers.js";

/** The budget of a turn whose reply does not matter. */
const SHORT_REPLY_TOKENS = 32;

export interface Turn {
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  options: RequestOptions;
  /** A whole agent places its own. */
  markers?: CacheMarkers;
}

/** Sends a turn as an agent would, with the whole prompt marked for the cache. */
export function sendTurn(
  model: Model,
  { messages, tools, options }: Turn,
  maxOutputTokens = SHORT_REPLY_TOKENS,
): Promise<Reply> {
  const cacheAfter = [messages.length - 1];
  return model.complete({ ...options, messages, tools, maxOutputTokens, thinkingRoom: 0, cacheAfter });
}

export function withQuestion(turn: Turn, question: string): Turn {
  return { ...turn, messages: [...turn.messages, user(question)] };
}

export function waitForCache({ clock, model }: Trial): Promise<void> {
  return clock.sleep(model.profile.cacheWriteLagSeconds * 1000);
}

/**
 * A real agent has just sent its context, so a summariser that repeats it finds it cached. The scenarios write their
 * history without sending it, so that turn is sent here, to `agentModel`, just before the first call that could gain.
 */
export function warmedOnDemand(summariser: Model, agentModel: Model, context: Turn, trial: Trial): Model {
  if (summariser.id !== agentModel.id) return summariser;
  let warming: Promise<void> | undefined;
  async function warm(messages: readonly Message[]): Promise<void> {
    try {
      await sendTurn(agentModel, { ...context, messages });
      await waitForCache(trial);
    } catch (error) {
      if (!isOverflow(error)) throw error;
    }
  }
  return wrapModel(summariser, async (request, send) => {
    const shared = context.messages.slice(0, sharedPrefixLength(context.messages, request.messages));
    // The agent's last request ended before its own reply.
    const sent = shared.slice(0, shared.findLastIndex((message) => message.role !== "assistant") + 1);
    if (sent.length > systemPromptLength(sent)) {
      warming ??= warm(sent);
      await warming;
    }
    return send(request);
  });
}
