import { readFile } from "node:fs/promises";
import { z } from "zod";
import { InputError, messageOf, parseInput } from "../errors.js";
import { type Message, messageSchema } from "./message.js";

const headerSchema = z.object({ type: z.literal("foldcheck-transcript"), version: z.literal(1) });
const entrySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), message: messageSchema }),
  z.object({ type: z.literal("fold"), context: z.array(messageSchema) }),
]);
type TranscriptLine = z.infer<typeof entrySchema>;

/** Every message so far, and the folds between them. Nothing in it is ever rewritten. */
export class Transcript {
  readonly #entries: TranscriptLine[] = [];
  #context: Message[] = [];

  constructor(messages: readonly Message[] = []) {
    this.append(messages);
  }

  get messages(): Message[] {
    return this.#entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  }

  /** What the model is sent now: the last fold's result plus later messages. */
  get context(): Message[] {
    return [...this.#context];
  }

  append(messages: readonly Message[]): void {
    for (const message of messages) this.#add({ type: "message", message });
  }

  fold(context: readonly Message[]): void {
    this.#add({ type: "fold", context: [...context] });
  }

  #add(entry: TranscriptLine): void {
    this.#entries.push(entry);
    if (entry.type === "fold") this.#context = [...entry.context];
    else this.#context.push(entry.message);
  }

  toJsonl(): string {
    const header: z.infer<typeof headerSchema> = { type: "foldcheck-transcript", version: 1 };
    return [header, ...this.#entries].map((entry) => `${JSON.stringify(entry)}\n`).join("");
  }

  /** `name` is for error messages. */
  static fromJsonl(text: string, name: string): Transcript {
    const lines = text
      .split("\n")
      .flatMap((line, index) => (line.trim() ? [{ line, place: `${name}, line ${index + 1}` }] : []));
    const [header, ...entries] = lines.map(({ line, place }) => {
      try {
        return { value: JSON.parse(line) as unknown, place };
      } catch (error) {
        throw new InputError(`${place} is not JSON: ${messageOf(error)}`);
      }
    });
    parseInput(headerSchema, header?.value, `${name} is not a version 1 foldcheck transcript`);
    const transcript = new Transcript();
    for (const { value, place } of entries) transcript.#add(parseInput(entrySchema, value, place));
    return transcript;
  }

  static async load(path: string): Promise<Transcript> {
    return Transcript.fromJsonl(new TextDecoder().decode(await readFile(path)), path);
  }
}
