import { attachmentsOf, withoutAttachments } from "../conversation/attachments.js";
import type { Message, ToolResult } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { toolNames } from "../conversation/tool-pairs.js";
import { sum } from "../stats/sum.js";
import { type Compactor, named } from "./compactor.js";
import { dropInvalidatedReasoning } from "./reasoning.js";
import { DEFAULT_RECENT_KEEP, splitTail, type TailOptions } from "./tail.js";

export interface PruneOptions extends TailOptions {
  /** Smaller results stay. Default 1,024. */
  minBytes?: number;
  /** Leave failed results as they are. Default true. */
  keepFailed?: boolean;
  /** The text that stands for a result. `{tool}` and `{bytes}` are filled in. */
  placeholder?: string;
  /** @internal Fills in `{path}`. */
  pathOf?(original: ToolResult): string;
  /** Gets the originals before anything changes. If it throws, nothing is pruned. */
  archive?(originals: readonly ToolResult[]): void | Promise<void>;
}

const DEFAULT_TAIL_TOKENS = 16_384;
const DEFAULT_PLACEHOLDER =
  "[This {tool} result, {bytes} bytes, was removed to save space. Run {tool} again if you need it.]";

/** Matches the placeholder for any tool and size, so that a second prune leaves it alone however small `minBytes` is. */
function placeholderPattern(template: string): RegExp {
  const escaped = template.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/\\\{(tool|path)\\\}/g, ".+?").replaceAll("\\{bytes\\}", "\\d+")}$`);
}

/** Replaces large tool results outside the tail with placeholders. It removes no message. */
export async function pruneToolResults(
  messages: readonly Message[],
  options: PruneOptions & { window: number },
): Promise<Message[]> {
  const {
    minBytes = 1024,
    keepFailed = true,
    placeholder = DEFAULT_PLACEHOLDER,
    recentKeep = DEFAULT_RECENT_KEEP,
  } = options;
  const tailTokens = Math.min(options.tailTokens ?? DEFAULT_TAIL_TOKENS, options.window / 2);
  const names = toolNames(messages);
  const alreadyPruned = placeholderPattern(placeholder);
  const replacements = new Map<ToolResult, ToolResult>();
  for (const message of splitTail(messages, { tailTokens, recentKeep }).head) {
    if (message.role !== "tool" || (keepFailed && message.isError)) continue;
    const attachments = attachmentsOf(message);
    const attachedBytes = sum(attachments.map(({ data = "" }) => Buffer.byteLength(data, "base64")));
    const bytes = Buffer.byteLength(message.content) + attachedBytes;
    // An image costs its tokens however few bytes it has.
    const textOnly = attachments.length === 0;
    if (textOnly && (bytes < minBytes || alreadyPruned.test(message.content))) continue;
    const tool = names.get(message.toolCallId) ?? "tool";
    const content = placeholder
      .replaceAll("{bytes}", String(bytes))
      .replaceAll("{path}", (slot) => options.pathOf?.(message) ?? slot)
      .replaceAll("{tool}", () => tool);
    if (!textOnly || Buffer.byteLength(content) < bytes)
      replacements.set(message, { ...withoutAttachments(message), content });
  }
  if (replacements.size > 0) await options.archive?.([...replacements.keys()]);
  return messages.map((message) => (message.role === "tool" && replacements.get(message)) || message);
}

/** Replaces old, large tool results with placeholders. It calls no model. */
export function prune(options: PruneOptions = {}): Compactor {
  return named("prune", async ({ messages, window, target, model }) => {
    const tailTokens = Math.min(options.tailTokens ?? DEFAULT_TAIL_TOKENS, window / 2);
    const { tail } = splitTail(messages, { tailTokens, recentKeep: options.recentKeep ?? DEFAULT_RECENT_KEEP });
    // A tail that alone is over the target would have the agent fold again and again.
    const shorterTail = countTokens(tail) > target && { tailTokens: target / 2, recentKeep: 0 };
    const pruned = await pruneToolResults(messages, { ...options, window, ...shorterTail });
    return dropInvalidatedReasoning(messages, pruned, model.profile);
  });
}
