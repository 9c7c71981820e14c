import { attachmentsOf } from "../conversation/attachments.js";
import type { Message, Part } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { pairGroups } from "../conversation/tool-pairs.js";

export const REASONING_LABEL = "[assistant's reasoning]";

function renderPart(part: Part): string {
  if (part.type === "tool-call") return `[tool call] ${part.name} ${part.arguments}\n`;
  if (!part.text) return "";
  return `${part.type === "reasoning" ? REASONING_LABEL : "[assistant]"}\n${part.text}\n`;
}

function renderMessage(message: Message): string {
  if (message.role === "assistant") return message.content.map(renderPart).join("");
  const label = message.role === "tool" ? `tool ${message.isError ? "error" : "result"}` : message.role;
  const unnamed = attachmentsOf(message).filter(({ placeholder }) => !placeholder);
  return `[${label}]\n${message.content}\n${unnamed.map(({ name, mediaType }) => `[${name ?? mediaType}]\n`).join("")}`;
}

/** The messages as text for a summariser, with no text left out. An attachment is only named. */
export function render(messages: readonly Message[]): string {
  return messages.map(renderMessage).join("");
}

/** Packs pieces, in order, into runs of at most `limit` tokens. A larger piece gets a run of its own. */
export function pack(pieces: readonly string[], limit: number): string[][] {
  const runs: string[][] = [];
  let used = 0;
  for (const piece of pieces) {
    const tokens = countText(piece);
    const last = runs.at(-1);
    const fits = last !== undefined && used + tokens <= limit;
    if (fits) last.push(piece);
    else runs.push([piece]);
    used = fits ? used + tokens : tokens;
  }
  return runs;
}

/** Lines, then words, then runs of characters: the coarsest cut that fits splits the fewest facts. */
const CUTS = [/[^\n]*\n|[^\n]+/g, /\S*\s+|\S+/g, /[\s\S]{1,16}/gu];

function splitToFit(text: string, limit: number, cuts: readonly RegExp[]): string[] {
  const [cut, ...finer] = cuts;
  if (!cut || countText(text) <= limit) return [text];
  return (text.match(cut) ?? []).flatMap((piece) => splitToFit(piece, limit, finer));
}

/** Cuts between messages and never inside a tool pair, except where one alone is larger than a slice. */
export function slice(messages: readonly Message[], sliceTokens: number): string[] {
  const pieces = pairGroups(messages).flatMap((group) => splitToFit(render(group), sliceTokens, CUTS));
  return pack(pieces, sliceTokens).map((run) => run.join(""));
}
