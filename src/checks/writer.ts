import {
  type AssistantMessage,
  type JsonObject,
  type Message,
  type ReasoningPart,
  type ToolCall,
  type ToolResult,
  type ToolSpec,
  user,
} from "../conversation/message.js";
import { digest } from "../wire/digest.js";
import { fact, ref } from "./markers.js";
import { type Language, proseLine, words } from "./prose.js";

/** Two refs and a line break. */
const MARKER_TOKENS = 9;
const THOUGHT_WORDS = 120;

export function tool(name: string, description: string, ...fields: string[]): ToolSpec {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: "string" }]));
  return { name, description, parameters: { type: "object", properties } };
}

export const TOOLS = [tool("read_file", "Reads a file.", "path"), tool("write_file", "Writes a file.", "path", "text")];

export interface Round {
  /** The size of each result. More than one makes the calls parallel. */
  results: readonly number[];
  /** The size of each call's arguments. Without it the calls only name a file. */
  written?: number;
  /** The last result is a failure. */
  failed?: boolean;
  /** The tool to call, with a name that no other call has. */
  tool?: string;
}

/** Writes the messages of one conversation, with markers and call ids that never repeat. Sizes are in tokens. */
export class Writer {
  #refs: number;
  #facts: number;
  #calls = 0;
  readonly #stem: string;
  plantsFacts = true;
  /** That of long texts. */
  language: Language = "english";
  /** Moves every run of emoji by one UTF-16 unit within its message. */
  shiftsEmoji = false;
  /** The API whose signed reasoning the assistant's messages open with. */
  signs: "messages" | "chat" | undefined;

  /** Markers count on from `thousands` facts and thousands of refs, and call ids start with `calls`. */
  constructor({ thousands = 0, calls = "call" } = {}) {
    this.#refs = thousands * 1000;
    this.#facts = thousands;
    this.#stem = calls;
  }

  #lines(tokens: number): string {
    if (this.language === "emoji" && tokens > 0) return this.#emoji(tokens);
    const lines: string[] = [];
    let [written, size] = [0, 0];
    do {
      const marker = ref(++this.#refs);
      const line = proseLine(tokens > 0 ? this.language : "english", this.#refs);
      lines.push(`${marker} ${line.text} ${marker}`);
      size = line.tokens + MARKER_TOKENS;
      written += size;
    } while (written + size / 3 < tokens);
    return lines.join("\n");
  }

  /** Markers stand only at its ends, so that nearly every cut falls among the emoji. */
  #emoji(tokens: number): string {
    const marker = ref(++this.#refs);
    const count = Math.ceil(tokens / (proseLine("emoji", 0).tokens + 1));
    const run = Array.from({ length: count }, (_, index) => proseLine("emoji", index).text).join("\n");
    return this.shiftsEmoji ? `${marker} x${run} ${marker}` : `${marker} ${run}x ${marker}`;
  }

  #thoughts(): ReasoningPart[] {
    if (!this.signs) return [];
    const text = `Step ${this.#refs}: ${words(THOUGHT_WORDS, this.#refs)}.`;
    const signature = digest(text);
    const reasoning_details = [{ type: "reasoning.text", signature }];
    if (this.signs === "chat")
      return [{ type: "reasoning", text, provider: { api: "chat", block: { reasoning_details } } }];
    return [
      {
        type: "reasoning",
        text,
        provider: { api: "messages", block: { type: "thinking", thinking: text, signature } },
      },
      {
        type: "reasoning",
        text: "",
        provider: { api: "messages", block: { type: "redacted_thinking", data: signature } },
      },
    ];
  }

  user(tokens = 0): Message {
    const marker = this.plantsFacts ? fact(++this.#facts) : undefined;
    return user(`${marker ? `Note ${marker} (${marker}). ` : ""}${this.#lines(tokens)}`);
  }

  assistant(tokens = 0): Message {
    return { role: "assistant", content: [...this.#thoughts(), { type: "text", text: this.#lines(tokens) }] };
  }

  round({ results, written, failed, tool }: Round): [AssistantMessage, ...ToolResult[]] {
    const calls = results.map((): ToolCall => {
      const number = ++this.#calls;
      const path = `src/part${tool ? number + 5 : number % 5}.ts`;
      const input: JsonObject = written === undefined ? { path } : { path, text: this.#lines(written) };
      const name = tool ?? (written === undefined ? "read_file" : "write_file");
      return { type: "tool-call", id: `${this.#stem}_${number}`, name, arguments: JSON.stringify(input) };
    });
    const answers = calls.map(
      ({ id }, index): ToolResult => ({
        role: "tool",
        toolCallId: id,
        content: this.#lines(results[index] ?? 0),
        ...(failed && index === calls.length - 1 && { isError: true }),
      }),
    );
    const remark = calls.length > 1 ? [{ type: "text" as const, text: this.#lines(0) }] : [];
    return [{ role: "assistant", content: [...this.#thoughts(), ...remark, ...calls] }, ...answers];
  }
}
