import { createHash } from "node:crypto";
import { attachmentsOf } from "./attachments.js";
import { type Attachment, type Message, partsOf, reasoningOf, textOf, toolCallsOf } from "./message.js";

// The source is kept beside its digest because a user's code may edit an attachment in place.
const digests = new WeakMap<Attachment, { source: string; digest: string }>();

/** A digest, since keys are built for every message at every fold, and an image runs to megabytes. */
function attachmentKey(attachment: Attachment): string {
  const source = attachment.data ?? attachment.url ?? attachment.fileId ?? "";
  const known = digests.get(attachment);
  const digest = known?.source === source ? known.digest : createHash("sha1").update(source).digest("hex");
  digests.set(attachment, { source, digest });
  return `\0${digest}${attachment.detail ?? ""}`;
}

/** What a message says, whatever object holds it. Reasoning is left out, since a fold may have to strip it. */
export function contentKey(message: Message): string {
  const attached = attachmentsOf(message).map(attachmentKey).join("");
  if (message.role === "tool") return `tool\0${message.toolCallId}\0${message.content}${attached}`;
  const calls = toolCallsOf(message).map((call) => `${call.id}\0${call.name}\0${call.arguments}`);
  const opaque = partsOf(message).flatMap((part) => (part.type === "opaque" ? [JSON.stringify(part.provider)] : []));
  return [message.role, textOf(message), ...calls, ...opaque].join("\0") + attached;
}

function reasoningKey(message: Message): string {
  return reasoningOf(message)
    .map(({ text }) => `${text}\0`)
    .join("");
}

/** How many leading messages two conversations would send alike. */
export function sharedPrefixLength(a: readonly Message[], b: readonly Message[]): number {
  const first = a.findIndex((message, index) => {
    const other = b[index];
    if (message === other) return false;
    return !other || contentKey(message) !== contentKey(other) || reasoningKey(message) !== reasoningKey(other);
  });
  return first === -1 ? a.length : first;
}

export function sameMessages(a: readonly Message[], b: readonly Message[]): boolean {
  return a.length === b.length && sharedPrefixLength(a, b) === a.length;
}
