import { type Message, toolCallsOf } from "../../conversation/message.js";
import { isCopy, sharedLength } from "./call.js";

/** How a prompt is made from the one before it, where it does not just extend it. */
export interface Carried {
  /** For each message before what is new, its place in the old prompt, as it was or edited. A written one has none. */
  origins: (number | undefined)[];
  /** Whether what is new opens with the reply to the old prompt. */
  hasReply: boolean;
}

function idOf(message: Message): string | undefined {
  const id = message.role === "tool" ? message.toolCallId : toolCallsOf(message)[0]?.id;
  return id && `${message.role} ${id}`;
}

/** Where the reply to the old prompt starts in the new one, or -1. */
function startOfReply(old: readonly Message[], now: readonly Message[], reply: Message | undefined): number {
  const end = now.findLastIndex(({ role }) => role === "assistant") + 1;
  const start = now.findLastIndex(({ role }, index) => index < end && role !== "assistant") + 1;
  if (end <= sharedLength(old, now)) return -1;
  const parts = now.slice(start, end);
  const isReply = reply ? parts.some((part) => isCopy(part, reply)) : !old.includes(parts[0] as Message);
  return isReply || now[start - 1] === old.at(-1) ? start : -1;
}

export function carriedOver(old: readonly Message[], now: readonly Message[], reply: Message | undefined): Carried {
  const start = startOfReply(old, now, reply);
  const origins: Carried["origins"] = Array.from({ length: start === -1 ? now.length : start }, (_, index) => index);
  const shared = sharedLength(old, now);
  const places = new Map<Message | string | undefined, number[]>();
  for (let index = shared; index < old.length; index++) {
    const key = idOf(old[index] as Message) || old[index];
    if (!places.get(key)?.push(index)) places.set(key, [index]);
  }
  // A fold keeps the newest messages, so of two that are alike the later one is meant.
  for (let index = origins.length - 1; index >= shared; index--) {
    origins[index] = places.get(idOf(now[index] as Message) || now[index])?.pop();
  }
  if (start === -1) origins.length = origins.findLastIndex((origin) => origin !== undefined) + 1;
  return { origins, hasReply: start !== -1 };
}
