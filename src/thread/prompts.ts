import type { CacheRequest, Segment } from "../cache/prompt.js";
import { sharedPrefixLength } from "../conversation/compare.js";
import { type Message, systemPromptLength } from "../conversation/message.js";
import type { ModelRequest } from "../models/model.js";
import type { Profile } from "../models/profile.js";
import { renderRequest } from "../simulator/render.js";

/** A request as a provider's cache sees it. */
export type RenderedPrompt = Pick<CacheRequest, "segments" | "endMarker"> & { messages: readonly Message[] };

function headLength(segments: readonly Segment[]): number {
  return segments.findIndex(({ kind }) => kind !== "setting" && kind !== "tools" && kind !== "system");
}

/** Whether a later turn can be rendered as a continuation of this request. */
export function canGoOn({ messages, clearToolResults }: ModelRequest): boolean {
  const role = messages.at(-1)?.role;
  return (role === "user" || role === "tool") && !clearToolResults;
}

/** Whether the messages of `last` read the same in `request`, which goes on from them with the model's reply. */
function goesOnFrom(last: RenderedPrompt, request: ModelRequest, profile: Profile): boolean {
  const { messages, cacheAfter = [], clearToolResults } = request;
  const [head, known] = [systemPromptLength(messages), last.messages.length];
  const added = messages.slice(known);
  const endsReasoning = !profile.keepsReasoning && added.some(({ role }) => role === "user");
  return (
    added[0]?.role === "assistant" &&
    sharedPrefixLength(last.messages, messages) === known &&
    cacheAfter.every((index) => index < head || (index >= known && messages[index]?.role !== "assistant")) &&
    // These reach back: the provider clears old results, moves a system message up, or stops reading old reasoning.
    !clearToolResults &&
    messages.findLastIndex(({ role }) => role === "system") < head &&
    !(endsReasoning && last.segments.some(({ kind }) => kind === "reasoning"))
  );
}

/** Renders only what a request adds to `last` where that is safe, so that a long conversation is not rendered again at every turn. */
export function renderAfter(last: RenderedPrompt | undefined, request: ModelRequest, profile: Profile): RenderedPrompt {
  const { messages, cacheAfter } = request;
  if (!last || !goesOnFrom(last, request, profile)) return { ...renderRequest(request, profile), messages };
  const head = systemPromptLength(messages);
  const skipped = last.messages.length - head;
  const { segments, endMarker } = renderRequest(
    {
      ...request,
      messages: messages.toSpliced(head, skipped),
      cacheAfter: cacheAfter?.map((index) => (index < head ? index : index - skipped)),
    },
    profile,
  );
  const earlier = last.segments
    .slice(headLength(last.segments))
    .map((segment) => (segment.marker ? { ...segment, marker: undefined } : segment));
  const at = headLength(segments);
  return { segments: [...segments.slice(0, at), ...earlier, ...segments.slice(at)], endMarker, messages };
}
