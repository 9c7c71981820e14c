import { z } from "zod";
import { isObject, type Json } from "../../conversation/message.js";
import { totalOf } from "../../models/prices.js";
import { NO_USAGE } from "../../models/usage.js";
import { attachReply, billReply } from "../api-usage.js";
import { type Content, contentSchema } from "../blocks.js";
import type { ChangeBeforeTurn } from "../changes.js";
import { hashOf, IdIndex } from "../id-index.js";
import type { LoggedTurn, Request } from "../log.js";
import { parseEntry, type Reading, textSchema, timeOf, tokensSchema } from "../reading.js";

const assistantSchema = z.object({
  message: z.object({
    id: textSchema,
    model: textSchema,
    content: contentSchema,
    usage: z.unknown().optional(),
    diagnostics: z.object({ cache_miss_reason: z.object({ type: textSchema }).nullish() }).nullish(),
  }),
  uuid: z.unknown().optional(),
  costUSD: tokensSchema,
});

/** The reasons that Anthropic's cache diagnostics give for a miss. */
const DIAGNOSED = new Map<unknown, ChangeBeforeTurn>([
  ["tools_changed", "tools-changed"],
  ["system_changed", "system-changed"],
  ["messages_changed", "history-edited"],
]);

function tokensIn(requests: readonly Request[]): number {
  return requests.reduce((sum, { usage }) => sum + totalOf(usage), 0);
}

/** The responses of a Claude Code log, each once however many lines show it. */
export class ClaudeBill {
  private readonly ids = new IdIndex();
  private readonly turns: LoggedTurn[] = [];
  /** For a response that ran in several passes, all of them. */
  private readonly passes = new Map<LoggedTurn, Request[]>();
  private readonly searches: Request[] = [];

  constructor(private readonly reading: Reading) {}

  /** The turn that a line is part of, and the line's content. Nothing for a local notice. */
  reply(record: Json, line: number, at?: number): { turn: LoggedTurn; content: Content; isNew: boolean } | undefined {
    const { message, uuid, costUSD } = parseEntry(assistantSchema, record);
    if (message.model === "<synthetic>") return undefined;
    const id = message.id ?? (typeof uuid === "string" ? uuid : undefined);
    const hash = hashOf(id ?? `line ${line}`);
    const known = this.turns[this.ids.get(hash) ?? -1];
    const reply = billReply(this.reading, message.usage, {
      model: message.model,
      at: known?.request?.at ?? at,
      id,
      grows: true,
    });
    const turn = known ?? this.reading.turn(line, []);
    if (!known) this.ids.set(hash, this.turns.push(turn) - 1);
    // Each line repeats the usage, and those written early have only the start of the output.
    if (tokensIn(reply.requests) >= tokensIn(this.requestsOf(turn))) {
      attachReply(turn, reply);
      if (reply.requests.length > (reply.request ? 1 : 0)) this.passes.set(turn, reply.requests);
      if (turn.request && costUSD != null) turn.request.cost = costUSD;
    }
    turn.change = DIAGNOSED.get(message.diagnostics?.cache_miss_reason?.type) ?? turn.change;
    return { turn, content: message.content, isNew: !known };
  }

  /** Some versions show a sub-agent's responses inside the progress lines of the agent that started it. */
  progress(data: Json | undefined, line: number): void {
    const shown = isObject(data) ? data.message : undefined;
    if (!isObject(shown)) return;
    if (shown.type === "assistant") this.reply(shown, line, timeOf(shown.timestamp));
    else if (shown.type === "progress") this.progress(shown.data, line);
  }

  /** The WebSearch tool makes a call of its own, of which the log holds only the searches. */
  search(result: Json | undefined, callId: string, at: number | undefined): void {
    if (!isObject(result) || !Array.isArray(result.results) || !("durationSeconds" in result)) return;
    const searches =
      typeof result.searchCount === "number" ? result.searchCount : result.results.filter(isObject).length;
    const model = this.turns.at(-1)?.request?.model ?? "unknown";
    if (searches > 0) this.searches.push({ model, at, usage: NO_USAGE, searches, key: hashOf(`${callId} ${at}`) });
  }

  get requests(): Request[] {
    return this.turns.flatMap((turn) => this.requestsOf(turn)).concat(this.searches);
  }

  private requestsOf(turn: LoggedTurn): Request[] {
    return this.passes.get(turn) ?? (turn.request ? [turn.request] : []);
  }
}
