import { type Api, type JsonObject, type OpaquePart, user } from "../conversation/message.js";
import { toResponsesInput } from "../conversation/responses-format.js";
import type { Model, ModelRequest, NativeCompaction } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { compactionFields } from "../simulator/native-compaction.js";
import { triggersCompaction } from "../wire/body.js";
import type { DecodedRequest } from "../wire/decode.js";
import { digest } from "../wire/digest.js";
import { encodeReply } from "../wire/encode.js";
import { responsesUsage } from "../wire/responses-reply.js";

/** A provider's own summary. Anthropic's has readable `content`, and OpenAI's has none. */
export function compactionPart(block: JsonObject): OpaquePart {
  const { content } = block;
  const provider = { api: content === undefined ? ("responses" as const) : ("messages" as const), block };
  return { type: "opaque", ...(typeof content === "string" && { text: content }), provider };
}

/** The checks' summariser speaks no API, so its plain summary stands in for either provider's. */
async function standIn(api: Api, model: Model, request: ModelRequest): Promise<NativeCompaction> {
  const messages = [...request.messages, user("Summarise.")];
  const reply = await model.complete({ ...request, messages, toolChoice: "none" });
  const { text, stop } = reply;
  if (stop !== "end" || !text) throw new ModelError("unavailable", "The provider could not write a summary.");
  const fields: JsonObject =
    api === "messages"
      ? { content: text, signature: digest(text) }
      : { id: `cmp_${digest(text)}`, encrypted_content: text };
  const message = { role: "assistant" as const, content: [compactionPart({ type: "compaction", ...fields })] };
  return { ...reply, message, messages: [message] };
}

function compact(api: Api, model: Model, request: ModelRequest): Promise<NativeCompaction> {
  if (model.compact && model.profile.api === api) return model.compact(request);
  if (!model.compact && model.profile.nativeCompaction && model.evidence === "simulated")
    return standIn(api, model, request);
  const wanted = api === "messages" ? "an Anthropic model" : "an OpenAI model on the Responses API";
  throw new ModelError("refused", `${model.id} does not offer this kind of compaction. It takes ${wanted}.`);
}

/** Answers a request for the provider's own summary, which no other provider could read. */
export async function relayCompaction(decoded: DecodedRequest, model: Model, request: ModelRequest): Promise<Response> {
  const { api, stream } = decoded;
  const reply = await compact(api, model, request);
  if (api === "messages")
    return encodeReply(api, reply, { model: decoded.model, stream, extra: compactionFields(reply) });
  if (triggersCompaction(decoded.body)) return encodeReply(api, reply, { model: decoded.model, stream });
  const output = toResponsesInput(reply.messages);
  const id = `resp_${digest(JSON.stringify(output))}`;
  return Response.json({ id, object: "response.compaction", created_at: 0, output, usage: responsesUsage(reply) });
}
