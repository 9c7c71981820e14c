import { z } from "zod";
import type { Part } from "../conversation/message.js";
import type { Result } from "./log.js";
import { argumentsText, parseEntry, type Reading, textSchema as text } from "./reading.js";

/** Loose, since an image or a file has fields of its own. */
const textBlockSchema = z.looseObject({ type: text, text });

/** Text as a string, as blocks or absent. */
export const textContentSchema = z.union([z.string(), z.array(textBlockSchema)]).nullish();

/** A block that is not text, such as an image, is named in its place. */
export function joinText(content: z.infer<typeof textContentSchema>): string {
  if (typeof content === "string") return content;
  return (content ?? []).map((block) => block.text ?? `[${block.type}]`).join("\n");
}

/** Content as Anthropic's API and pi write it. */
export const contentSchema = z
  .union([
    z.array(
      textBlockSchema.extend({
        thinking: text,
        id: text,
        name: text,
        input: z.unknown().optional(),
        arguments: z.unknown().optional(),
        tool_use_id: text,
        content: z.unknown().optional(),
        is_error: z.boolean().nullish(),
      }),
    ),
    z.string(),
  ])
  .nullish();

export type Content = z.infer<typeof contentSchema>;

/** An assistant's content. Signatures and server-side tool blocks are left out: only their own session takes them. */
export function assistantParts(content: Content): Part[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  const parts: Part[] = [];
  for (const block of content ?? []) {
    if (block.type === "tool_use" || block.type === "toolCall") {
      const input = argumentsText(block.input ?? block.arguments);
      parts.push({ type: "tool-call", id: block.id ?? "", name: block.name ?? "", arguments: input });
    } else if (block.thinking) parts.push({ type: "reasoning", text: block.thinking });
    else if (block.text) parts.push({ type: "text", text: block.text });
  }
  return parts;
}

/** Takes a user's content apart into its tool results and, if it has any other block, its text. */
export function userContent(content: Content, line: number, reading: Reading): { results: Result[]; text?: string } {
  if (!Array.isArray(content)) return { results: [], text: content ?? "" };
  const results = content
    .filter((block) => block.type === "tool_result")
    .map(({ tool_use_id, content, is_error }) =>
      reading.attach(
        reading.result(line, tool_use_id ?? "", joinText(parseEntry(textContentSchema, content)), is_error),
        content,
      ),
    );
  if (results.length > 0 && results.length === content.length) return { results };
  return { results, text: joinText(content.filter((block) => block.type !== "tool_result")) };
}
