import { z } from "zod";
import type { Json, JsonObject, Message } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import { isCompactPath } from "../../wire/body.js";
import { billReply } from "../api-usage.js";
import type { History } from "../log.js";
import {
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema,
  timeOf,
  UnreadFormat,
} from "../reading.js";
import { replyIn } from "../requests/any-messages.js";
import type { Call } from "../requests/call.js";
import { CHANGE_OF_CAUSE } from "../requests/difference.js";
import { MessagePool } from "../requests/pool.js";
import { Series } from "../requests/series.js";
import { SERVE_LOG, StoreReader } from "../requests/stored.js";

const json = z.custom<Json>().optional();
const excerpt = z.string().nullable();
const lineSchema = z.object({
  at: z.string(),
  seconds: z.number(),
  path: z.string(),
  status: z.number(),
  simulated: z.boolean().optional(),
  stored: z.object({ first: z.int(), values: z.custom<Json[]>(Array.isArray) }),
  request: z.object({ model: textSchema, previous_response_id: textSchema }),
  system: json,
  tools: json,
  messages: json,
  response: z.object({ id: textSchema, model: textSchema, usage: json, message: json, error: textSchema }),
  cacheBreak: z
    .object({
      cause: z.string(),
      place: z.object({ path: z.string(), offset: z.number(), before: excerpt, after: excerpt }).optional(),
    })
    .optional(),
});

type Line = z.infer<typeof lineSchema>;

const MOST_ON_SERVER = 1000;
const CHANGES = new Map(Object.entries(CHANGE_OF_CAUSE));
const REMEDY = "A line of the log is damaged, or previous_response_id names a response from before it.";

/** What `foldcheck serve --log` writes. Each start of the server adds a header, and numbers its values afresh. */
class ServeLogReader implements FormatReader {
  private readonly series: Series;
  private readonly pool: MessagePool;
  private store = new StoreReader();
  private converted: Message[][] = [];
  private readonly toolTexts = new Map<string, string | undefined>();
  /** What the server holds for each response of the Responses API that no request has gone on from. */
  private readonly onServer = new Map<string, Message[]>();

  constructor(private readonly reading: Reading) {
    this.series = new Series(reading, SERVE_LOG.format);
    this.pool = new MessagePool(reading);
  }

  add(record: JsonObject, line: number): void {
    if (record.format === SERVE_LOG.format) this.checkVersion(record);
    else this.exchange(parseEntry(lineSchema, record), line);
  }

  finish(): History[] {
    return this.series.finish(REMEDY);
  }

  private checkVersion({ version }: JsonObject): void {
    if (version !== SERVE_LOG.version) {
      throw new UnreadFormat(
        `this log of \`serve\` is not of version ${SERVE_LOG.version}. Update foldcheck to read it.`,
      );
    }
  }

  private restart(): void {
    this.store = new StoreReader();
    this.converted = [];
    this.toolTexts.clear();
  }

  private exchange(logged: Line, line: number): void {
    const { request, response, cacheBreak, seconds } = logged;
    // The numbers show a new start even if its header is damaged.
    if (logged.stored.first === 0) this.restart();
    const { isFull } = this.pool;
    if (!isFull) this.store.add(logged.stored.first, logged.stored.values);
    if (logged.status >= 400) return;
    // The simulator's ids recur from one run to the next.
    const id = logged.simulated || !response.id ? `${logged.at} ${line}` : response.id;
    const model = response.model ?? request.model;
    const bill = billReply(this.reading, response.usage, { model, at: timeOf(logged.at), id });
    if (logged.simulated) this.reading.doubt("the usage is simulated: no model answered, and nothing was paid");
    if (!response.usage) {
      this.reading.doubt("a response has no usage, so the real bill is higher. A Chat stream needs include_usage");
    }
    const change = cacheBreak && CHANGES.get(cacheBreak.cause);
    const call: Call = { line, bill, seconds, messages: undefined, reply: undefined };
    call.found = change ? { change, place: cacheBreak.place } : { change: "unchanged" };
    if (isCompactPath(logged.path)) call.purpose = "summary";
    try {
      if (!isFull) Object.assign(call, this.content(logged));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.reading.doubt(`a request cannot be put together: ${error.message}`);
    }
    this.series.add(call);
  }

  private content({ path, request, response, system, tools, messages: ranges }: Line): Partial<Call> {
    const said = replyIn(this.store.unpacked(response.message ?? null));
    const reply = said && this.pool.message(said);
    const { previous_response_id: previous } = request;
    const earlier = previous ? this.onServer.get(previous) : [];
    if (!earlier) return { reply };
    const history = this.messagesIn(ranges, earlier.slice());
    if (previous) this.onServer.delete(previous);
    if (response.id && reply && path.endsWith("/responses")) this.remember(response.id, [...history, reply]);
    const key = JSON.stringify(tools ?? []);
    if (!this.toolTexts.has(key)) {
      const definitions = this.store.numbersIn(tools).map((number) => JSON.stringify(this.store.item(number)));
      this.toolTexts.set(key, this.pool.text(definitions.join("\n")));
    }
    return { reply, tools: this.toolTexts.get(key), messages: this.messagesIn(system, []).concat(history) };
  }

  private remember(id: string, messages: Message[]): void {
    this.onServer.set(id, messages);
    if (this.onServer.size > MOST_ON_SERVER) this.onServer.delete(this.onServer.keys().next().value as string);
  }

  private messagesIn(ranges: Json | undefined, messages: Message[]): Message[] {
    for (const number of this.store.numbersIn(ranges)) {
      this.converted[number] ??= this.pool.list(this.store.item(number)) ?? [];
      for (const message of this.converted[number]) messages.push(message);
    }
    return messages;
  }
}

export const serveLog: Format = {
  title: "the log of `foldcheck serve`",
  needsExactContext: true,
  recognises: ({ format }) => format === SERVE_LOG.format,
  open: (reading) => new ServeLogReader(reading),
};
