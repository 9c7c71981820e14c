import type { AssistantMessage } from "../../conversation/message.js";
import { countMessage } from "../../conversation/tokens.js";
import { NO_USAGE } from "../../models/usage.js";
import { fieldsOf } from "../../wire/body.js";
import type { DecodedRequest } from "../../wire/decode.js";
import { encodeReply } from "../../wire/encode.js";

export interface AgentRequest extends DecodedRequest {
  number: number;
  turn: number;
  /** `aside` is a title or the like: a side request of the first turn, when there is nothing to fold. */
  kind: "working" | "summary" | "aside";
  headers: Headers;
  tokens: number;
}

/** A scripted reply, with true token counts as its usage, since triggers read them. */
export function respond(
  { api, model, stream, body, tokens, number }: DecodedRequest & Pick<AgentRequest, "tokens" | "number">,
  message: AssistantMessage,
): Response {
  const stop = message.content.some(({ type }) => type === "tool-call") ? "tool-calls" : "end";
  const usage = { ...NO_USAGE, uncachedInput: tokens, output: countMessage(message) };
  const streamUsage = fieldsOf(body.stream_options).include_usage === true;
  return encodeReply(api, { message, stop, usage }, { model, stream, streamUsage, id: `turn${number}` });
}
