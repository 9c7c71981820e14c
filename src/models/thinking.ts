import { partsOf } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { levelOf } from "./adapters/adapter.js";
import type { Call, Model, ModelRequest, Reply } from "./model.js";
import { isOverflow } from "./model-error.js";
import type { Profile, ReasoningLevel } from "./profile.js";

// Providers count thinking against the output budget. A summary's budget is a few hundred tokens, which a model can
// spend before it writes a word.

const ROOM: Record<ReasoningLevel, number> = {
  off: 0,
  minimal: 8192,
  low: 8192,
  medium: 16_384,
  high: 32_768,
  xhigh: 65_536,
  max: 65_536,
};
/** Anthropic's own summary takes no word limit, and its guide asks for several thousand tokens. */
const NATIVE_SUMMARY_ROOM = 8192;

/** The output tokens that a call at this level gets for thinking. */
export function thinkingRoomAt(level: ReasoningLevel, { thinkingRoom, reasoningStyle }: Profile): number {
  // A model that is told no level may think all the same, which only its user knows.
  return level === "off" && reasoningStyle !== "none" ? 0 : (thinkingRoom ?? ROOM[level]);
}

/** Text must not spill into the room for thinking, or a budget that is too small would pass here and fail in use. */
function heldToBudget(reply: Reply, budget: number): Reply {
  const tokens = countText(reply.text);
  if (tokens <= budget || reply.stop === "refusal") return reply;
  const text = reply.text.slice(0, Math.floor((reply.text.length * budget) / tokens)).toWellFormed();
  const content = [
    ...reply.message.content.filter(({ type }) => type === "reasoning"),
    { type: "text" as const, text },
  ];
  return { ...reply, stop: "length", text, message: { role: "assistant", content } };
}

/** A model on which `maxOutputTokens` is for the reply alone, and thinking has room on top of it. */
export function withThinkingRoom(model: Model): Model {
  const { profile } = model;
  const compact = model.compact?.bind(model);
  const roomFor = (request: ModelRequest, least = 0): number =>
    request.thinkingRoom ?? Math.max(least, thinkingRoomAt(levelOf(request, profile), profile));

  async function complete(request: ModelRequest): Promise<Reply> {
    const thinkingRoom = roomFor(request);
    if (thinkingRoom === 0) return model.complete(request);
    try {
      const reply = await model.complete({ ...request, thinkingRoom });
      return request.gatewayBudget ? reply : heldToBudget(reply, request.maxOutputTokens);
    } catch (error) {
      // Where the output budget counts against the window, the room alone may have been too much.
      if (isOverflow(error) && profile.outputInWindow) return model.complete(request);
      throw error;
    }
  }

  return {
    ...model,
    complete,
    ...(compact && {
      compact: (request: ModelRequest) => compact({ ...request, thinkingRoom: roomFor(request, NATIVE_SUMMARY_ROOM) }),
    }),
  };
}

/** Whether a reply was cut off short of its own budget, with most of its output spent on what cannot be seen. */
export function ranOutThinking({ request, reply }: Call, profile: Profile): boolean {
  if (reply?.stop !== "length" || reply.usage.output < request.maxOutputTokens) return false;
  const parts = partsOf(reply.message);
  const written = countText(
    reply.text + parts.map((part) => (part.type === "tool-call" ? part.arguments : "")).join(""),
  );
  const thinks = levelOf(request, profile) !== "off" || parts.some(({ type }) => type === "reasoning");
  return (thinks || written === 0) && written < Math.min(request.maxOutputTokens, reply.usage.output / 2);
}
