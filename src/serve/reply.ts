import type { Json, JsonObject } from "../conversation/message.js";
import { updateUsage } from "../models/api-usage.js";
import { listOf, replyIn, stringOf } from "../transcripts/requests/any-messages.js";
import { fieldsOf } from "../wire/body.js";
import { payloadsOf, readReported } from "./usage.js";

type Called = { id: string; name: string; arguments: string };

function callsIn(payloads: readonly JsonObject[]): Called[] {
  const calls = new Map<Json | undefined, Called>();
  const add = (index: Json | undefined, id: Json | undefined, name: Json | undefined, more?: Json): void => {
    const call = calls.get(index) ?? { id: stringOf(id) ?? "", name: stringOf(name) ?? "", arguments: "" };
    call.arguments += stringOf(more) ?? "";
    calls.set(index, call);
  };
  for (const payload of payloads) {
    const [block, delta] = [fieldsOf(payload.content_block), fieldsOf(payload.delta)];
    if (block.type === "tool_use") add(payload.index, block.id, block.name);
    if (delta.partial_json && calls.has(payload.index)) add(payload.index, null, null, delta.partial_json);
    const streamed = fieldsOf(fieldsOf(listOf(payload.choices)[0]).delta).tool_calls;
    for (const { index, id, function: called } of listOf(streamed).map(fieldsOf)) {
      add(index ?? id, id, fieldsOf(called).name, fieldsOf(called).arguments);
    }
    // A reply that is not streamed holds its calls whole, and so does the end of a Responses stream.
    for (const part of replyIn(payload.response ?? payload)?.content ?? []) {
      if (typeof part !== "string" && part.type === "tool-call" && !calls.has(part.id))
        add(part.id, part.id, part.name, part.arguments);
    }
  }
  return [...calls.values()];
}

/** A response of any of the three APIs, streamed or whole, as a log keeps it: its usage, and its reply in Chat's form. */
export function responseOf(text: string, streamed: boolean): JsonObject {
  const payloads = payloadsOf(text, streamed);
  const { reply, error } = readReported(text, streamed);
  const usage: JsonObject = {};
  const named: JsonObject = {};
  for (const payload of payloads) {
    const { id, model, service_tier, usage: inner } = fieldsOf(payload.response ?? payload.message ?? payload);
    updateUsage(usage, fieldsOf(payload.usage ?? inner));
    updateUsage(named, { id: id || null, model: model || null, service_tier: service_tier || null });
  }
  const { service_tier, ...identity } = named;
  const calls = callsIn(payloads).map(({ id, ...called }) => ({ id, type: "function", function: called }));
  return {
    ...identity,
    ...(Object.keys(usage).length > 0 && { usage: { ...(service_tier && { service_tier }), ...usage } }),
    ...((reply || calls.length > 0) && { message: { role: "assistant", content: reply, tool_calls: calls } }),
    ...(error && { error }),
  };
}
