import { z } from "zod";
import { tokensOf } from "../cache/prompt.js";
import type { JsonObject } from "../conversation/message.js";
import { parseInput } from "../errors.js";
import { type Body, fieldsOf } from "../wire/body.js";
import { type Counted, countBlock } from "./count.js";

const EDIT = "clear_tool_uses_20250919";
/** Anthropic does not publish its own wording. */
const PLACEHOLDER = "[Tool result cleared to save context]";

const editSchema = z.object({
  trigger: z
    .object({ type: z.enum(["input_tokens", "tool_uses"]), value: z.number() })
    .default({ type: "input_tokens", value: 100_000 }),
  keep: z.object({ value: z.int().nonnegative() }).default({ value: 3 }),
  clear_at_least: z.object({ value: z.number() }).nullish(),
  exclude_tools: z.array(z.string()).nullish(),
  clear_tool_inputs: z.union([z.boolean(), z.array(z.string())]).nullish(),
});

/** Applies Anthropic's server-side clearing of old tool results, if the body asks for it. */
export function clearTools(blocks: Counted[], body: Body): { blocks: Counted[]; appliedEdits?: JsonObject[] } {
  const { edits } = fieldsOf(body.context_management);
  const asked = Array.isArray(edits) ? edits.find((edit) => fieldsOf(edit).type === EDIT) : undefined;
  if (!asked) return { blocks };
  const edit = parseInput(editSchema, asked, "context_management.edits");
  const calls = blocks.filter((block) => block.kind === "tool-call");
  const size = edit.trigger.type === "tool_uses" ? calls.length : tokensOf(blocks);
  const old = new Map(
    calls
      .slice(0, Math.max(0, calls.length - edit.keep.value))
      .map((call) => [call.callId, call.text.slice(0, call.text.indexOf(" "))] as const)
      .filter(([, name]) => !edit.exclude_tools?.includes(name)),
  );
  if (size <= edit.trigger.value || old.size === 0) return { blocks, appliedEdits: [] };

  const inputs = edit.clear_tool_inputs;
  const cleared = blocks.map((block) => {
    const name = old.get(block.callId);
    if (name === undefined) return block;
    if (block.kind === "tool-result")
      return countBlock({ ...block, text: PLACEHOLDER, hidden: "", type: undefined, attachments: undefined });
    return (Array.isArray(inputs) ? inputs.includes(name) : inputs)
      ? countBlock({ ...block, text: `${name} {}` })
      : block;
  });
  const saved = tokensOf(blocks) - tokensOf(cleared);
  if (edit.clear_at_least && saved < edit.clear_at_least.value) return { blocks, appliedEdits: [] };
  return { blocks: cleared, appliedEdits: [{ type: EDIT, cleared_tool_uses: old.size, cleared_input_tokens: saved }] };
}
