import { MAX_MARKERS } from "../cache/markers.js";
import { fieldsOf, isEffortOnly, toolChoiceOf } from "../wire/body.js";
import { type Arrival, refuseIf } from "./refusal.js";

const NO_SAMPLING_SINCE = "2026-10-21";
const COMPACTION_BETA = "compact-2026-09-04";
export const EVERY_BETA = `${COMPACTION_BETA},context-management-2025-06-27`;
const LEAST_THINKING = 1024;
const CALL_ID = /^[a-zA-Z0-9_-]+$/;

function checkParameters({ body, headers, stream, profile }: Arrival): void {
  refuseIf(typeof body.max_tokens !== "number", "max_tokens: Field required");
  const sampling = ["temperature", "top_p", "top_k"].find((name) => body[name] != null);
  const version = headers.get("anthropic-version") ?? "";
  refuseIf(sampling && version >= NO_SAMPLING_SINCE, `${sampling}: not supported under API version ${version}`);

  const { type, budget_tokens } = fieldsOf(body.thinking);
  const alwaysThinks = !profile.reasoningLevels.includes("off");
  const refusedType = { adaptive: "enabled", budget: "adaptive", effort: "", none: "" }[profile.reasoningStyle];
  refuseIf(
    type === refusedType || (type === "disabled" && alwaysThinks),
    `"thinking.type.${type}" is not supported for this model`,
  );
  refuseIf(
    type === "enabled" && !(Number(budget_tokens) >= LEAST_THINKING),
    `thinking.enabled.budget_tokens: Input should be greater than or equal to ${LEAST_THINKING}`,
  );
  const forced = toolChoiceOf(body) === "forced";
  refuseIf(forced && alwaysThinks, 'tool_choice: type "tool" and "any" are not supported for this model');
  refuseIf(
    body.max_tokens === 0 && (stream || forced || type === "enabled" || fieldsOf(body.output_config).format),
    "max_tokens: 0 cannot be combined with streaming, enabled thinking, an output format or a forced tool",
  );
}

function checkContent({ body, blocks, request, profile, compacts }: Arrival): void {
  const ids = new Set<string>();
  for (const { kind, path, text, type, hidden, callId = "" } of blocks) {
    const isText = (kind === "user" || kind === "assistant" || kind === "system") && type === undefined;
    refuseIf(isText && text === "", `${path}: text content blocks must be non-empty`);
    refuseIf(isText && text.trim() === "", `${path}: text content blocks must contain non-whitespace text`);
    refuseIf(kind === "reasoning" && !hidden, `${path}: Invalid \`signature\` in \`thinking\` block`);
    if (kind !== "tool-call") continue;
    refuseIf(!CALL_ID.test(callId), `${path}.id: String should match pattern '${CALL_ID.source}'`);
    refuseIf(ids.has(callId), `${path}: \`tool_use\` ids must be unique`);
    ids.add(callId);
  }
  refuseIf(
    request.messages.some((message) => message.role === "tool" && message.isError && message.content === ""),
    "tool_result: content cannot be empty if `is_error` is true",
  );
  refuseIf(
    body.messages.findLast((message) => !isEffortOnly(message))?.role === "assistant" &&
      profile.reasoningStyle === "adaptive" &&
      !compacts,
    "This model does not support assistant message prefill. The conversation must end with a user message.",
  );
}

function checkSystemPlacement({ body, profile }: Arrival): void {
  const placed = body.messages.filter((message) => !isEffortOnly(message));
  body.messages.forEach((message, index) => {
    if (message.role !== "system") return;
    refuseIf(profile.midSystem === "nowhere", `messages.${index}: role 'system' is not supported on this model`);
    const place = placed.indexOf(message);
    if (place === -1) return;
    const before = placed[place - 1]?.role;
    const misplaced = before === "assistant" || placed[place + 1]?.role === "user";
    refuseIf(
      !before || (misplaced && profile.midSystem === "after-user"),
      `messages.${index}: role 'system' must follow a user message, and be last or precede an assistant message`,
    );
  });
}

export function checkMarkers({ body, blocks }: Arrival): void {
  const marked = blocks.filter((block) => block.marker);
  const thinking = marked.find((block) => block.kind === "reasoning");
  refuseIf(thinking, `${thinking?.path}.cache_control: Extra inputs are not permitted`);
  const lifetimes = marked.map((block) => block.marker);
  if (body.cache_control) {
    const lifetime = fieldsOf(body.cache_control).ttl === "1h" ? "long" : "short";
    const onLast = blocks.at(-1)?.marker;
    refuseIf(onLast && onLast !== lifetime, "cache_control: its ttl differs from that of the last block's marker");
    if (!onLast) lifetimes.push(lifetime);
  }
  refuseIf(
    lifetimes.length > MAX_MARKERS,
    `A maximum of ${MAX_MARKERS} blocks with cache_control may be provided. Found ${lifetimes.length}.`,
  );
  refuseIf(
    lifetimes.includes("short") && lifetimes.indexOf("short") < lifetimes.lastIndexOf("long"),
    "A ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.",
  );
}

function checkCompaction({ body, blocks, headers, profile, compacts }: Arrival): void {
  const betas = headers.get("anthropic-beta") ?? "";
  refuseIf(
    body.context_management && !/context-management-|compact-/.test(betas),
    "context_management: Extra inputs are not permitted",
  );
  refuseIf(compacts && !betas.includes(COMPACTION_BETA), "compaction: Extra inputs are not permitted");
  refuseIf(compacts && !profile.nativeCompaction, "compaction: not supported on this model");
  refuseIf(compacts && body.context_management, "compaction: cannot be combined with context_management");
  const [summary, second] = blocks.filter((block) => block.type === "compaction");
  refuseIf(second, `${second?.path}: only one compaction block may be sent`, { code: "compaction_block_ambiguous" });
  refuseIf(summary?.message || summary?.block, `${summary?.path}: a compaction block must come first`, {
    code: "compaction_block_misplaced",
  });
}

/** Refuses what Anthropic's Messages API refuses, tool pairs, markers and the truth of signatures aside. */
export function checkAnthropic(arrival: Arrival): void {
  checkParameters(arrival);
  checkContent(arrival);
  checkSystemPlacement(arrival);
  checkCompaction(arrival);
}
