import { type CacheRequest, type Lifetime, type Segment, tokensOf, usesMarkers } from "../cache/prompt.js";
import type { Json, JsonObject } from "../conversation/message.js";
import { MESSAGE_OVERHEAD } from "../conversation/tokens.js";
import { requestBody } from "../models/client.js";
import type { ModelRequest } from "../models/model.js";
import { makersName, type Profile } from "../models/profile.js";
import { isAttribution } from "../wire/attribution.js";
import { blocksOf, isModelOutput } from "../wire/blocks.js";
import { type Body, effortOf, fieldsOf, toolChoiceOf } from "../wire/body.js";
import { type Counted, countBlock, piecesOf, withAttachmentTokens } from "./count.js";
import { clearTools } from "./tool-clearing.js";

/** A request as the provider's model reads it. */
export interface Prompt {
  /** In the order of the prefix, with the settings that it depends on. */
  blocks: Counted[];
  segments: Segment[];
  endMarker: CacheRequest["endMarker"];
  tokens: number;
  appliedEdits?: JsonObject[];
}

/** From GPT-6.2, the generation that also binds reasoning, top-level `instructions` is never cached. */
export function isTurnScoped({ path }: Counted, { dialect, reasoningAfterEdit }: Profile): boolean {
  return path === "instructions" && dialect === "openai" && reasoningAfterEdit === "dropped";
}

function settings(values: Record<string, Json | undefined>): Counted[] {
  return Object.entries(values).map(([path, value]) =>
    countBlock({
      kind: "setting",
      head: true,
      path,
      text: `${path}: ${value == null ? "(not set)" : JSON.stringify(value)}`,
    }),
  );
}

/** The level of a request that names none. Stating it is no change. */
export function defaultEffort({ reasoningStyle, reasoningLevels, dialect }: Profile): string {
  if (reasoningStyle !== "effort" && reasoningLevels.includes("off")) return "none";
  return dialect === "openai" ? "medium" : "high";
}

function withSettings(blocks: Counted[], body: Body, profile: Profile): Counted[] {
  const choice = toolChoiceOf(body);
  const none = choice === "none" && profile.toolChoiceNone === "breaks-cache";
  const reasoning = effortOf(body) ?? defaultEffort(profile);
  if (profile.cacheRules !== "anthropic") {
    const first = settings({
      model: body.model,
      prompt_cache_key: profile.dialect === "openai" ? body.prompt_cache_key : null,
      user_id: profile.dialect === "deepseek" ? (body.user_id ?? fieldsOf(body.metadata).user_id) : null,
      tool_choice: none ? "none" : "auto",
      reasoning,
      parallel_tool_calls: body.parallel_tool_calls ?? true,
      "text.format": fieldsOf(body.text).format ?? body.response_format,
      "text.verbosity": fieldsOf(body.text).verbosity ?? body.verbosity,
    });
    // DeepSeek leaves the tools out of a prompt that may not call them.
    const bare = none && profile.dialect === "deepseek";
    return [...first, ...blocks.filter((block) => !bare || block.kind !== "tools")];
  }
  const level = (wanted: (block: Counted) => boolean): Counted[] => blocks.filter(wanted);
  return [
    ...settings({ model: body.model }),
    ...level((block) => block.kind === "tools"),
    ...settings({ speed: body.speed }),
    ...level((block) => block.kind === "system" && block.head === true),
    ...settings({
      tool_choice: choice === "forced" ? body.tool_choice : none ? "none" : "auto",
      reasoning,
      "thinking.budget_tokens": fieldsOf(body.thinking).budget_tokens,
    }),
    ...level((block) => !block.head),
  ];
}

function withoutUnreadReasoning(blocks: Counted[], body: Body, profile: Profile): Counted[] {
  const { context } = fieldsOf(body.reasoning);
  const ignored = profile.dialect === "deepseek" && body.tools.length === 0;
  const kept = context ? context === "all_turns" : profile.keepsReasoning && !ignored;
  // OpenAI's Chat API has no field for reasoning.
  const none = profile.dialect === "openai" && profile.api === "chat";
  const from = none ? blocks.length : kept ? 0 : blocks.findLastIndex((block) => block.kind === "user");
  return blocks.filter((block, index) => block.kind !== "reasoning" || index >= from);
}

function withoutAttributionBlock(blocks: Counted[]): Counted[] {
  const at = blocks.findIndex(({ path, text }) => path === "system[0]" && isAttribution(text));
  return blocks.flatMap((block, index) =>
    index === at ? [] : at !== -1 && index === at + 1 ? { ...block, opens: true } : block,
  );
}

function framed(blocks: readonly Counted[]): Counted[] {
  return blocks.map((block, index) => {
    const before = blocks[index - 1];
    const opens = isModelOutput(block) ? !before || !isModelOutput(before) : block.opens === true;
    return { ...block, opens, tokens: block.tokens + (opens ? MESSAGE_OVERHEAD : 0) };
  });
}

function segmentsOf(blocks: readonly Counted[], profile: Profile, lifetime?: Lifetime): Segment[] {
  return blocks.flatMap((block, index): Segment[] => {
    const { key, kind, tokens } = block;
    const next = blocks[index + 1];
    const continued = next?.kind === kind && next.message === block.message;
    if (usesMarkers(profile))
      return [{ key, kind, tokens, continued, marker: block.marker && (lifetime ?? block.marker) }];
    const pieces = piecesOf(block);
    const framing = tokens - tokensOf(pieces);
    return pieces.map((piece, at) => ({ key: piece.key, kind, tokens: piece.tokens + (at === 0 ? framing : 0) }));
  });
}

/** The segments that a reply adds to the next request's prefix. */
export function outputSegments(blocks: readonly Counted[], profile: Profile): Segment[] {
  return segmentsOf(framed(blocks), profile);
}

/** What a provider makes of a request's blocks: it drops some, clears some and keys the rest by its settings. */
export function render(sent: Counted[], body: Body, profile: Profile): Prompt {
  const read = sent.map((block) => withAttachmentTokens(block, makersName(profile)));
  const cleared = profile.dialect === "anthropic" ? clearTools(withoutAttributionBlock(read), body) : { blocks: read };
  const blocks = framed(withSettings(withoutUnreadReasoning(cleared.blocks, body, profile), body, profile));

  const options = fieldsOf(body.prompt_cache_options);
  const lifetime = options.ttl === "12h" || fieldsOf(body.cache_control).ttl === "1h" ? "long" : "short";
  const claude = profile.cacheRules === "anthropic";
  const automatic = claude ? Boolean(body.cache_control) : options.mode !== "explicit";
  const uncached = blocks.filter((block) => isTurnScoped(block, profile));
  const cacheable = blocks.filter((block) => !uncached.includes(block));
  return {
    blocks,
    segments: [
      ...segmentsOf(cacheable, profile, claude ? undefined : lifetime),
      ...uncached.map(({ key, tokens }) => ({ key, tokens, kind: "setting" as const })),
    ],
    endMarker: automatic ? lifetime : "none",
    tokens: tokensOf(blocks),
    appliedEdits: cleared.appliedEdits,
  };
}

/** The prompt that the provider would read for one of our own requests, which is not sent. */
export function renderRequest(request: ModelRequest, profile: Profile): Prompt {
  const { input, messages = input, tools = [], ...fields } = requestBody(request, profile);
  const body = { ...fields, messages, tools } as Body;
  return render(blocksOf(profile.api, body).map(countBlock), body, profile);
}
