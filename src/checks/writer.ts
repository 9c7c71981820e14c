import {
  type AssistantMessage,
  assistant,
  type JsonObject,
  type Message,
  type ToolCall,
  type ToolResult,
  type ToolSpec,
  user,
} from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { fact, ref } from "./markers.js";

// One token each, and of such lengths that a line has a little over four characters a token. A compactor that
// estimates by characters or by words then agrees with the tokeniser.
const WORDS = `the parser reads each order from its queue and checks that total before saving new rows while every
  worker sends one small batch to billing after tests pass`.split(/\s+/);
const WORDS_PER_LINE = 16;

const tool = (name: string, description: string, ...fields: string[]): ToolSpec => ({
  name,
  description,
  parameters: { type: "object", properties: Object.fromEntries(fields.map((field) => [field, { type: "string" }])) },
});
export const TOOLS = [tool("read_file", "Reads a file.", "path"), tool("write_file", "Writes a file.", "path", "text")];

export function words(count: number, from = 0): string {
  return Array.from({ length: count }, (_, index) => WORDS[(from + index) % WORDS.length]).join(" ");
}

export interface Round {
  /** The size of each result. More than one makes the calls parallel. */
  results: readonly number[];
  /** The size of each call's arguments. Without it the calls only name a file. */
  written?: number;
  failed?: boolean;
}

/** Writes the messages of one conversation, with markers and call ids that never repeat. Sizes are in tokens. */
export class Writer {
  #refs = 0;
  #facts = 0;
  #calls = 0;
  plantsFacts = true;

  #lines(tokens: number): string {
    const lines: string[] = [];
    let written = 0;
    do {
      const marker = ref(++this.#refs);
      const line = `${marker} ${words(WORDS_PER_LINE, this.#refs * 7)} ${marker}`;
      lines.push(line);
      written += countText(line) + 1;
    } while (written + WORDS_PER_LINE / 2 < tokens);
    return lines.join("\n");
  }

  user(tokens = 0): Message {
    const marker = this.plantsFacts ? fact(++this.#facts) : undefined;
    return user(`${marker ? `Note ${marker} (${marker}). ` : ""}${this.#lines(tokens)}`);
  }

  assistant(tokens = 0): Message {
    return assistant(this.#lines(tokens));
  }

  round({ results, written, failed }: Round): [AssistantMessage, ...ToolResult[]] {
    const calls = results.map((): ToolCall => {
      const number = ++this.#calls;
      const path = `src/part${number % 5}.ts`;
      const input: JsonObject = written === undefined ? { path } : { path, text: this.#lines(written) };
      const name = written === undefined ? "read_file" : "write_file";
      return { type: "tool-call", id: `call_${number}`, name, arguments: JSON.stringify(input) };
    });
    const answers = calls.map(
      ({ id }, index): ToolResult => ({
        role: "tool",
        toolCallId: id,
        content: this.#lines(results[index] ?? 0),
        ...(failed && { isError: true }),
      }),
    );
    const remark = calls.length > 1 ? [{ type: "text" as const, text: this.#lines(0) }] : [];
    return [{ role: "assistant", content: [...remark, ...calls] }, ...answers];
  }
}
