import { toMarkedAnthropic } from "../../conversation/anthropic-format.js";
import { type JsonObject, partsOf } from "../../conversation/message.js";
import type { ModelRequest } from "../model.js";
import { LEAST_THINKING, type Profile, type ReasoningLevel, thinkingBudget } from "../profile.js";
import { type BuiltRequest, levelOf, outputBudget } from "./adapter.js";
import { toolChoiceField } from "./reply-constraints.js";

const API_VERSION = "2026-10-21";
const COMPACTION_BETA = "compact-2026-09-04";
const CLEARING_BETA = "context-management-2025-06-27";

function thinkingFields(level: ReasoningLevel, { reasoningStyle }: Profile, budget: number): JsonObject {
  if (reasoningStyle === "none") return {};
  if (level === "off") return { thinking: { type: "disabled" } };
  if (reasoningStyle === "budget") return { thinking: { type: "enabled", budget_tokens: budget } };
  // DeepSeek wants `enabled`, and ignores its budget.
  const thinking: JsonObject =
    reasoningStyle === "adaptive" ? { type: "adaptive" } : { type: "enabled", budget_tokens: LEAST_THINKING };
  return { thinking, output_config: { effort: level } };
}

export function buildMessagesRequest(request: ModelRequest, profile: Profile, compaction = false): BuiltRequest {
  const { messages, tools = [], responseFormat } = request;
  const clearing = compaction ? undefined : request.clearToolResults;
  const level = levelOf(request, profile);
  // A fixed thinking budget must be smaller than the output budget, so it goes on top.
  const thinking = profile.reasoningStyle === "budget" ? thinkingBudget(level) : 0;
  const maxOutputTokens = outputBudget(request, profile, thinking);
  const marked = new Set(profile.cacheRules === "anthropic" ? request.cacheAfter : []);
  const reasoning = thinkingFields(level, profile, thinking);
  const body = {
    model: profile.name,
    ...toMarkedAnthropic(messages, marked),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
      ...toolChoiceField("messages", request),
    }),
    max_tokens: maxOutputTokens,
    ...reasoning,
    ...(responseFormat?.schema && {
      output_config: {
        ...(reasoning.output_config as JsonObject),
        format: { type: "json_schema", schema: responseFormat.schema },
      },
    }),
    ...(clearing && {
      context_management: {
        edits: [
          {
            type: "clear_tool_uses_20250919",
            trigger: { type: "input_tokens", value: clearing.triggerTokens },
            keep: { type: "tool_uses", value: clearing.keep },
          },
        ],
      },
    }),
    // A compaction is not streamed, because its delta carries no signature.
    ...(compaction ? { compaction: { type: "summarize" } } : profile.stream && { stream: true }),
  };
  const compacted = compaction || messages.flatMap(partsOf).some((part) => part.provider?.block.type === "compaction");
  const betas = [
    ...(profile.betas ?? []),
    ...(compacted ? [COMPACTION_BETA] : []),
    ...(clearing ? [CLEARING_BETA] : []),
  ];
  const headers = { "anthropic-version": API_VERSION, ...(betas.length > 0 && { "anthropic-beta": betas.join(",") }) };
  return { body: body as JsonObject, maxOutputTokens, headers };
}
