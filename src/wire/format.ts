import type { JsonObject } from "../conversation/message.js";
import type { Reply } from "../models/model.js";
import type { Profile } from "../models/profile.js";

/** What a response says. A model's `Reply` is one. */
export interface ServedReply extends Pick<Reply, "message" | "stop" | "refusalCategory" | "usage"> {
  /** If false, the response has no cache figures. */
  cacheReported?: boolean;
  /** The part of `usage.cacheWrite` that has the long lifetime. */
  longWrite?: number;
  /** The part of `usage.output` that is reasoning. */
  reasoningTokens?: number;
}

export interface ReplyOptions {
  model: string;
  stream: boolean;
  dialect?: Profile["dialect"];
  /** The stem of the response's ids. By default it is derived from the message. */
  id?: string;
  /** In milliseconds since the epoch. */
  at?: number;
  /** If false, a Chat stream carries no usage, as OpenAI's does without `include_usage`. */
  streamUsage?: boolean;
  /** Fields to set on the response. */
  extra?: JsonObject;
}

export type Envelope = ReplyOptions & { id: string; at: number };

/** How one API writes a reply: whole, and as the events of a stream. */
export interface ReplyFormat {
  whole(reply: ServedReply, envelope: Envelope): JsonObject;
  stream(reply: ServedReply, envelope: Envelope): string[];
}

export function namedEvent(event: JsonObject): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
