import { fullTextOf, type Message, partsOf } from "../conversation/message.js";
import { answered, type Call } from "../models/model.js";

// Two kinds of marker are planted. Every line has a ref, which shows whether the summariser saw it. A few messages
// also have a fact, which the summariser repeats: refs are too many to fit in a summary. Each marker stands twice,
// so that a compactor may split text at any character.

export function ref(number: number): string {
  return `ref-${String(number).padStart(6, "0")}`;
}

export function fact(number: number): string {
  return `fact-${String(number).padStart(3, "0")}`;
}

/** All of a message's text. The stand-in for a provider's own summary keeps its text in its block. */
export function readable(message: Message): string {
  const sealed = partsOf(message).flatMap((part) =>
    part.type === "opaque" ? (part.provider.block.encrypted_content ?? []) : [],
  );
  return sealed.length > 0 ? [fullTextOf(message), ...sealed].join("\n") : fullTextOf(message);
}

function find(pattern: RegExp, messages: readonly Message[]): Set<string> {
  return new Set(messages.flatMap((message) => readable(message).match(pattern) ?? []));
}

const REF = /ref-\d{6}/g;

export function refsOf(text: string): Set<string> {
  return new Set(text.match(REF));
}

/** The refs and the facts in a text. */
export function markersOf(text: string): Set<string> {
  return new Set(text.match(/ref-\d{6}|fact-\d{3}/g));
}

export function refsIn(messages: readonly Message[]): Set<string> {
  return find(REF, messages);
}

export function factsIn(messages: readonly Message[]): Set<string> {
  return find(/fact-\d{3}/g, messages);
}

/** What the summariser was sent in the calls that it answered in full. */
export function summarised(calls: readonly Call[]): Message[] {
  return calls.flatMap((call) => (answered(call) ? call.request.messages : []));
}

export function listMarkers(markers: readonly string[], most = 3): string {
  const more = markers.length > most ? ` and ${markers.length - most} more` : "";
  return markers.slice(0, most).join(", ") + more;
}
