import { groupBy } from "../../group.js";
import { sumKnown } from "../../models/prices.js";
import { promptTokens } from "../../models/usage.js";
import type { Item } from "../../probes/mining/items.js";
import { saidText } from "../../probes/mining/text.js";
import { valuesIn } from "../../probes/mining/values.js";
import { WordFinder } from "../../probes/mining/words.js";
import { sum } from "../../stats/sum.js";
import type { LoggedTurn } from "../../transcripts/log.js";
import type { Pricing } from "../pricing.js";
import { actionOf, hasFailed } from "./actions.js";
import type { Reread } from "./line-index.js";

/** What re-reading cost within one horizon. */
export interface RereadCost {
  rereadTokens: number;
  /** The part of those that the agent's own rules made it read before an edit. Null if it has no such rule. */
  rereadBeforeEditTokens: number | null;
  /** Requests that only fetched what had been read. A call is its share of its turn. */
  rereadRequests: number;
  /** Those requests, and the tokens written once and carried to the horizon's end. Null without usage or prices. */
  rereadUsd: number | null;
}

/** The re-reads of one file, search or command after a compaction. */
export interface LoggedReread {
  target: string;
  /** Of the first result. */
  turn: number;
  line: number;
  reads: number;
  tokens: number;
  usd: number | null;
  /** Whether the summary names the file. Null for a search that names none, or a summary that cannot be read. */
  namedInSummary: boolean | null;
  /** The line where the user named the file between the compaction and the last read. */
  askedAt: number | null;
}

interface PricedReread extends Reread {
  requests: number;
  usd: number | null;
}

/** The results of the first read of each file that the agent goes on to edit within a horizon. */
export function readsBeforeEdits(horizon: readonly Item[]): Set<Item> {
  const firstReads = new Map<string, Item>();
  const edited = new Set<string>();
  const demanded = new Set<Item>();
  for (const item of horizon) {
    if (!item.answers || hasFailed(item)) continue;
    const { reads, edits } = actionOf(item.answers);
    if (reads && !edited.has(reads) && !firstReads.has(reads)) firstReads.set(reads, item);
    for (const file of edits) {
      const read = firstReads.get(file);
      if (read) demanded.add(read);
      edited.add(file);
    }
  }
  return demanded;
}

/** A call counts as made for the re-read when more than this share of its long lines was old. */
const MOSTLY = 0.5;

export function priceRereads(rereads: readonly Reread[], horizon: readonly Item[], pricing: Pricing): PricedReread[] {
  const turns = new Map<number, LoggedTurn>();
  for (const { entry, turn } of horizon) if (entry.kind === "turn" && !entry.unfinished) turns.set(turn, entry);
  const lastTurn = horizon.at(-1)?.turn ?? 0;
  const anyRequest = [...turns.values()].find((turn) => turn.request)?.request;
  return rereads.map((reread) => {
    const { calls = 1, request = anyRequest } = turns.get(reread.result.turn) ?? {};
    const requests = reread.share > MOSTLY ? 1 / Math.max(1, calls) : 0;
    const rates = request && pricing.rates(request);
    if (!request || !rates) return { ...reread, requests, usd: null };
    const written = request.longWrite ? rates.cacheWriteLong : rates.cacheWrite;
    const carried = Math.max(0, lastTurn - reread.result.turn - 1) * rates.cacheRead;
    const asked = promptTokens(request.usage) * rates.cacheRead + request.usage.output * rates.output;
    return { ...reread, requests, usd: reread.tokens * (written + carried) + requests * asked };
  });
}

export function rereadCost(rereads: readonly PricedReread[], demanded?: ReadonlySet<Item>): RereadCost {
  return {
    rereadTokens: sum(rereads.map(({ tokens }) => tokens)),
    rereadBeforeEditTokens: demanded
      ? sum(rereads.map(({ result, tokens }) => (demanded.has(result) ? tokens : 0)))
      : null,
    rereadRequests: sum(rereads.map(({ requests }) => requests)),
    rereadUsd: sumKnown(rereads.map(({ usd }) => usd)),
  };
}

export function rereadsByTarget(
  rereads: readonly PricedReread[],
  summary: string | null,
  horizon: readonly Item[],
): LoggedReread[] {
  const targets = [...groupBy(rereads, ({ result }) => (result.answers ? actionOf(result.answers).target : ""))].map(
    ([target, reads]) => {
      const files = [...valuesIn(target)].flatMap(([value, kind]) => (kind === "file" ? [value] : []));
      return { target, reads, files };
    },
  );
  const finder = new WordFinder(targets.flatMap(({ files }) => files));
  const named = finder.in(summary ?? "");
  const prompts = horizon.flatMap(({ entry }) =>
    entry.kind === "prompt" && entry.message ? [{ line: entry.line, files: finder.in(saidText(entry.message)) }] : [],
  );
  return targets
    .map(({ target, reads, files }) => {
      const { turn, entry } = reads[0].result;
      const { rereadTokens: tokens, rereadUsd: usd } = rereadCost(reads);
      const lastLine = reads.at(-1)?.result.entry.line ?? 0;
      const asked = prompts.findLast(
        (prompt) => prompt.line < lastLine && files.some((file) => prompt.files.has(file)),
      );
      const namedInSummary = summary === null || files.length === 0 ? null : files.some((file) => named.has(file));
      return {
        target,
        turn,
        line: entry.line,
        reads: reads.length,
        tokens,
        usd,
        namedInSummary,
        askedAt: asked?.line ?? null,
      };
    })
    .sort((a, b) => b.tokens - a.tokens);
}
