import { z } from "zod";
import { contentOfParts } from "../conversation/attachments.js";
import { isObject, type Json, type JsonObject, type Message, type Part } from "../conversation/message.js";
import { InputError, parseInput } from "../errors.js";
import { Changes } from "./changes.js";
import type { History, Input, LogEntry, LoggedTurn, Request, Result, Said } from "./log.js";

/** A transcript format. To add one, write it in `formats/` and list it in `formats/index.ts`. */
export interface Format {
  /** As users know it, for the error that lists the formats. */
  title: string;
  /** No release read it, so it has no older reading to keep. */
  needsExactContext?: boolean;
  /** Whether a record can only come from this format. */
  recognises(record: JsonObject): boolean;
  open(reading: Reading): FormatReader;
}

export interface FormatReader {
  /** Takes the file's records in order. An `InputError` reports the line as damaged, and reading goes on. */
  add(record: JsonObject, line: number): void;
  /** A log of requests can hold several conversations. */
  finish(): History | History[];
}

/** Unlike other bad input, this refuses the file and not one line. */
export class UnreadFormat extends InputError {}

export const textSchema = z.string().nullish();
export const tokensSchema = z.number().nonnegative().max(Number.MAX_SAFE_INTEGER).nullish();

/** As milliseconds this is in 1973, and as seconds in the year 5138. */
const LATEST_IN_SECONDS = 1e11;

/** Milliseconds since 1970, from ISO text, seconds or milliseconds. */
export function timeOf(value: unknown): number | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const time = new Date(typeof value === "number" && value < LATEST_IN_SECONDS ? value * 1000 : value).getTime();
  return Number.isNaN(time) ? undefined : time;
}

/** Each schema is compiled on its first use, since it then checks every line of a log. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

export function parseEntry<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  subject = "a field is malformed",
): z.output<Schema> {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  return parseInput(compiled.get(schema) as Schema, value, subject);
}

/** Tool arguments as JSON text, whether the log holds them as text or as a value. */
export function argumentsText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? {});
}

const LISTED_DAMAGE = 100;
const USAGE_NAME = /^(?!max).*(usage|tokens)/i;

/** Makes entries for a reader, and collects what it could not use. Without `keepText`, entries hold only sizes. */
export class Reading {
  readonly unknownEntries = new Map<string, number>();
  /** Without the text, only a prune has a use for the ids of calls. */
  marksPrunes = false;
  readonly changes = new Changes();
  private readonly doubted = new Map<string, string>();
  private place = "line";
  private position = 1;
  private readonly damage: string[] = [];
  private lastModel = "unknown";
  private unlistedDamage = 0;

  constructor(
    private readonly keepText: boolean,
    readonly keepAttachments = false,
    readonly exactContext = false,
    readonly path = "",
  ) {}

  /** Gives an entry's message the images and files among the parts that its text was joined from. */
  attach<Entry extends Input | Result>(entry: Entry, parts: unknown): Entry {
    const { message } = entry;
    if (!this.keepAttachments || !Array.isArray(parts) || (message?.role !== "user" && message?.role !== "tool"))
      return entry;
    const { attachments } = contentOfParts(parts);
    if (attachments) message.attachments = attachments;
    return entry;
  }

  input(kind: Input["kind"], line: number, content: string): Input {
    const role = kind === "system" ? "system" : "user";
    return { kind, line, chars: content.length, message: this.kept({ role, content }) };
  }

  result(line: number, callId: string, content: string, isError?: boolean | null): Result {
    const message = this.kept({ role: "tool", toolCallId: callId, content, ...(isError && { isError }) });
    const result: Result = {
      kind: "result",
      line,
      chars: content.length,
      callId: this.keepText || this.marksPrunes ? callId : "",
    };
    if (message) result.message = message;
    return result;
  }

  turn(line: number, parts: readonly Part[], request?: Request): LoggedTurn {
    const message = this.kept({ role: "assistant", content: [] });
    const turn: LoggedTurn = {
      kind: "turn",
      line,
      chars: 0,
      calls: 0,
      failed: false,
      request,
      change: undefined,
    };
    if (message) Object.assign(turn, { message, partLines: [] });
    this.extend(turn, parts, line);
    return turn;
  }

  /** The entry of a message that is already in our form. */
  said(message: Message, line: number): Said {
    if (message.role === "assistant") return this.turn(line, message.content);
    if (message.role === "system") return this.input("system", line, message.content);
    const entry =
      message.role === "tool"
        ? this.result(line, message.toolCallId, message.content, message.isError)
        : this.input("prompt", line, message.content);
    const { attachments } = message;
    if (this.keepAttachments && attachments && entry.message) Object.assign(entry.message, { attachments });
    return entry;
  }

  inherited<Entry extends Said>(entry: Entry): Entry {
    return Object.assign(entry, { inherited: true }, entry.kind === "turn" && { unfinished: true });
  }

  extend(turn: LoggedTurn, parts: readonly Part[], line: number): void {
    for (const part of parts) {
      if (part.type === "tool-call") turn.calls++;
      turn.chars += part.type === "tool-call" ? part.name.length + part.arguments.length : (part.text?.length ?? 0);
      if (turn.message?.role === "assistant") turn.message.content.push(part);
      turn.partLines?.push(line);
    }
  }

  /** Lets a run of requests share one string for their model's name. */
  model(name: string | null | undefined): string {
    if (name !== this.lastModel) this.lastModel = name ?? "unknown";
    return this.lastModel;
  }

  unknown(type: unknown): void {
    const name = typeof type === "string" ? type.slice(0, 80) : "(no type)";
    this.unknownEntries.set(name, (this.unknownEntries.get(name) ?? 0) + 1);
  }

  damaged(warning: string): void {
    if (this.damage.length < LISTED_DAMAGE) this.damage.push(warning);
    else this.unlistedDamage++;
  }

  /** Runs `read`, and reports bad input as damage at `place` and `position`. */
  attempt(place: string, position: number, read: () => void): void {
    this.place = place;
    this.position = position;
    try {
      read();
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof UnreadFormat) throw error;
      this.damaged(`${place} ${position} is left out: ${error.message}`);
    }
  }

  /** Reads the list of a file that is one document. `entries` are those that the reader has so far. */
  eachMessage(
    list: readonly Json[],
    entries: readonly LogEntry[],
    read: (message: Json, position: number) => void,
  ): void {
    if (entries.length > 0) throw new InputError("it is another conversation, and a file holds only one");
    for (const [index, message] of list.entries()) this.attempt("message", index + 1, () => read(message, index + 1));
  }

  /** Says once, with its first place, what in the usage is not understood or does not add up. */
  doubt(doubt: string, detail?: string): void {
    if (this.doubted.has(doubt) || this.doubted.size >= LISTED_DAMAGE) return;
    this.doubted.set(doubt, `${doubt} (first at ${this.place} ${this.position}${detail ? `: ${detail}` : ""})`);
  }

  /** Names a field that looks like usage, in a place where the format defines none. */
  doubtUsageIn(fields: Json | undefined, path = ""): void {
    const name = isObject(fields) && Object.keys(fields).find((key) => USAGE_NAME.test(key) && fields[key]);
    if (name) this.doubt(`${path}${name.slice(0, 80)} has a shape of the application's own, so it is not billed`);
  }

  get doubts(): string[] {
    return [...this.doubted.values()];
  }

  get warnings(): string[] {
    return this.unlistedDamage > 0 ? [...this.damage, `${this.unlistedDamage} more lines are left out`] : this.damage;
  }

  private kept(message: Message): Message | undefined {
    return this.keepText ? message : undefined;
  }
}
