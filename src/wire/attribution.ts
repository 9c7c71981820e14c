import { isObject, type Json } from "../conversation/message.js";
import { objectIn } from "./body.js";

/**
 * Anthropic's API takes a first system block that starts like this for a header, and removes it before the model or
 * the cache sees the prompt. The block holds a fingerprint of the first message, so it changes with every fold.
 */
const ATTRIBUTION = /^x-anthropic-billing-header:[^\n]*$/;

export function isAttribution(text: Json | undefined): boolean {
  return typeof text === "string" && ATTRIBUTION.test(text);
}

/** The text of a Messages request, as Anthropic's model gets it. */
export function withoutAttribution(text: string): string {
  const body = objectIn(text);
  const [first, ...system] = Array.isArray(body?.system) ? body.system : [];
  return isObject(first) && isAttribution(first.text) ? JSON.stringify({ ...body, system }) : text;
}
