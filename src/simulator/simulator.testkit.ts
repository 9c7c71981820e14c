import { countText } from "../conversation/tokens.js";

/** Text of at least `tokens` tokens, and at most a line more, that differs with `topic` from its first line on. */
export function prose(topic: string, tokens: number): string {
  const lines: string[] = [];
  for (let total = 0; total < tokens; total += countText(lines.at(-1) ?? "")) {
    lines.push(`Note ${lines.length} on ${topic} holds nothing of interest.\n`);
  }
  return lines.join("");
}
