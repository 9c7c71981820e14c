import { createParser } from "eventsource-parser";
import type { Json, JsonObject } from "../conversation/message.js";
import { apiUsageSchema, countsPrompt, readPasses, updateUsage } from "../models/api-usage.js";
import { promptTokens } from "../models/usage.js";
import { fieldsOf, objectIn } from "../wire/body.js";

/** What a response said of its request. A figure that it did not give is absent. */
export interface Reported {
  promptTokens?: number;
  cacheRead?: number;
  outputTokens?: number;
  error?: string;
}

function figuresOf(logged: JsonObject): Reported {
  const { data } = apiUsageSchema.safeParse(logged);
  // Of several passes, the first is the one that read the request.
  const [pass] = data && countsPrompt(data) ? readPasses(data) : [];
  if (!pass) return {};
  const { usage, cacheReported } = pass;
  return {
    promptTokens: promptTokens(usage),
    cacheRead: cacheReported ? usage.cacheRead : undefined,
    outputTokens: usage.output,
  };
}

/** The text that a whole reply, or one event of a stream, adds. A Responses stream repeats it all at its end. */
function textIn({ choices, delta, content, response, output }: JsonObject): string {
  const list = (value: Json | undefined): JsonObject[] => [value].flat().map(fieldsOf);
  const [choice = {}] = list(choices);
  const items = list(output ?? fieldsOf(response).output).filter(({ type }) => type === "message");
  const parts = [delta, content, ...items.map((item) => item.content)].flatMap(list).map(({ text }) => text);
  return [fieldsOf(choice.delta ?? choice.message).content, ...parts]
    .filter((text) => typeof text === "string")
    .join("");
}

/** The events of a stream, or the one object of a whole response. */
export function payloadsOf(text: string, streamed: boolean): JsonObject[] {
  const texts = streamed ? [] : [text];
  if (streamed) createParser({ onEvent: ({ data }) => texts.push(data) }).feed(text);
  // Some are no JSON, such as "[DONE]" or a proxy's error page.
  return texts.map((data) => objectIn(data) ?? {});
}

/** Reads the usage, the error and the reply out of a response's text, streamed or whole. */
export function readReported(text: string, streamed: boolean): Reported & { reply: string } {
  const payloads = payloadsOf(text, streamed);
  const usage: JsonObject = {};
  let error: Json | undefined;
  for (const payload of payloads) {
    const inner = fieldsOf(payload.response ?? payload.message);
    updateUsage(usage, fieldsOf(payload.usage ?? inner.usage));
    error ??=
      fieldsOf(payload.error ?? inner.error).message ?? (payload.type === "error" ? payload.message : undefined);
  }
  return { reply: payloads.map(textIn).join(""), ...figuresOf(usage), ...(typeof error === "string" && { error }) };
}
