import { existsSync, mkdirSync, openSync, readSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { BYTES_PER_TOKEN_AT_LEAST } from "../conversation/tokens.js";
import type { Reply } from "./model.js";
import { ModelError } from "./model-error.js";
import { ratesFor } from "./prices.js";
import type { Profile } from "./profile.js";
import { promptTokens } from "./usage.js";

/** Money set aside for one attempt. Only the first of its three endings counts. */
export interface Reservation {
  settle(reply: Reply): void;
  /** The provider turned the request away and billed nothing. */
  release(): void;
  /** The reply was lost, so what it cost is unknown and all of the reservation counts as spent. */
  forfeit(): void;
}

export interface PlannedCall {
  profile: Profile;
  requestBytes: number;
  maxOutputTokens: number;
}

export interface Budget {
  /** Rejects with a `ModelError` of the kind `budget` when the call could pass a limit. */
  reserve(call: PlannedCall): Promise<Reservation | undefined>;
}

interface Amount {
  usd: number;
  /** Of models without prices. */
  tokens: number;
}

export interface Limits {
  usd: number;
  tokens: number | undefined;
}

function worstCase({ profile: { prices }, requestBytes, maxOutputTokens }: PlannedCall): Amount {
  const prompt = Math.ceil(requestBytes / BYTES_PER_TOKEN_AT_LEAST);
  if (!prices) return { usd: 0, tokens: prompt + maxOutputTokens };
  const rates = ratesFor(prices, prompt);
  return { usd: prompt * Math.max(rates.input, rates.cacheWrite) + maxOutputTokens * rates.output, tokens: 0 };
}

/** An append-only file of amounts. Appends are atomic, so workers share it without a lock and a kill loses nothing. */
function openLedger(path: string): { append(amount: Amount): void; total(): Amount } {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "a+");
  const buffer = Buffer.alloc(65_536);
  const total = { usd: 0, tokens: 0 };
  let position = 0;
  return {
    append: (amount) => void writeSync(file, `${JSON.stringify({ version: 1, ...amount })}\n`),
    total() {
      for (;;) {
        const text = buffer.toString("latin1", 0, readSync(file, buffer, 0, buffer.length, position));
        const lines = text.split("\n").slice(0, -1);
        if (lines.length === 0) return { ...total };
        for (const line of lines) {
          const amount = JSON.parse(line) as Amount;
          total.usd += amount.usd;
          total.tokens += amount.tokens;
          position += line.length + 1;
        }
      }
    },
  };
}

/** The dollars that a run has counted against its budget. */
export function ledgerTotal(path: string): number {
  return existsSync(path) ? openLedger(path).total().usd : 0;
}

/** A budget that every worker and every resume of one run draws on, through the ledger at `path`. */
export function sharedBudget(path: string, limits: Limits): Budget {
  const ledger = openLedger(path);
  const inFlight = new Set<Promise<void>>();

  function hold(held: Amount, { prices }: Profile): Reservation {
    let done = (): void => {};
    const pending = new Promise<void>((resolve) => {
      done = resolve;
    });
    inFlight.add(pending);
    const end = (spent: Amount): void => {
      if (!inFlight.delete(pending)) return;
      ledger.append({ usd: spent.usd - held.usd, tokens: spent.tokens - held.tokens });
      done();
    };
    return {
      settle: ({ costUsd, usage }) =>
        end({ usd: costUsd ?? 0, tokens: prices ? 0 : promptTokens(usage) + usage.output }),
      release: () => end({ usd: 0, tokens: 0 }),
      forfeit: () => end(held),
    };
  }

  async function reserve(call: PlannedCall): Promise<Reservation | undefined> {
    if (call.profile.dialect === "local" && !call.profile.prices) return undefined;
    const wanted = worstCase(call);
    // Written before it is checked: of two workers that race, at least one sees the other.
    ledger.append(wanted);
    const total = ledger.total();
    const overTokens = wanted.tokens > 0 && total.tokens > (limits.tokens ?? 0);
    if (!overTokens && total.usd <= limits.usd) return hold(wanted, call.profile);
    ledger.append({ usd: -wanted.usd, tokens: -wanted.tokens });
    if (inFlight.size > 0) {
      // Running calls hold their worst case, and give most of it back.
      await Promise.race(inFlight);
      return reserve(call);
    }
    const state = overTokens
      ? `${total.tokens - wanted.tokens} of BUDGET_TOKENS=${limits.tokens ?? 0} are spent, and the next call could take ${wanted.tokens}`
      : `$${(total.usd - wanted.usd).toFixed(4)} of BUDGET_USD=${limits.usd} is spent, and the next call could cost $${wanted.usd.toFixed(4)}`;
    throw new ModelError("budget", `Stopped at the budget: ${state}. Raise it and run again with RESUME=1.`);
  }

  return { reserve };
}
