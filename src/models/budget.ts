import { BYTES_PER_TOKEN_AT_LEAST } from "../conversation/tokens.js";
import { tiersOf } from "./api-usage.js";
import type { Headroom } from "./disk.js";
import type { Amount, Balance, Ledger, LedgerEntry } from "./ledger.js";
import type { Reply } from "./model.js";
import { ModelError } from "./model-error.js";
import { ratesFor } from "./prices.js";
import { makersName, type Profile } from "./profile.js";
import { withTiers } from "./tiers.js";
import { promptTokens } from "./usage.js";

/** Money set aside for one attempt. Only the first of its three endings counts. */
export interface Reservation {
  settle(reply: Reply): void;
  /** The provider turned the request away and billed nothing. */
  release(): void;
  /** The reply was lost, so what it cost is unknown and all of the reservation stays counted. */
  forfeit(): void;
}

export interface PlannedCall {
  profile: Profile;
  requestBytes: number;
  maxOutputTokens: number;
  /** `foldcheck serve` answers, so nothing is really spent. */
  simulated?: boolean;
}

export interface Budget {
  /** Rejects with a `ModelError` of the kind `budget` when the call could pass a limit, or `disk`. */
  reserve(call: PlannedCall): Promise<Reservation>;
}

export interface Limits {
  usd: number;
  tokens: number | undefined;
}

function isFree({ dialect, prices }: Profile): boolean {
  return dialect === "local" && !prices;
}

function worstCase({ profile, requestBytes, maxOutputTokens }: PlannedCall): Amount {
  const { prices, body } = profile;
  const prompt = Math.ceil(requestBytes / BYTES_PER_TOKEN_AT_LEAST);
  if (!prices) return { usd: 0, tokens: isFree(profile) ? 0 : prompt + maxOutputTokens };
  const usdAt = (tiers?: string[]): number => {
    const rates = ratesFor(tiers ? withTiers(makersName(profile), prices) : prices, prompt, undefined, tiers);
    return prompt * Math.max(rates.input, rates.cacheWrite) + maxOutputTokens * rates.output;
  };
  // A provider may serve a request at the standard tier, whichever it asks for.
  return { usd: Math.max(usdAt(), usdAt(body && tiersOf(body))), tokens: 0 };
}

function stopped({ counted, spending }: Balance, wanted: Amount, limits: Limits): ModelError {
  const dollars = (usd: number): string => `$${usd.toFixed(4)}`;
  const { allowanceUsd } = spending;
  const lost = allowanceUsd > 0 ? `, up to ${dollars(allowanceUsd)} more went on replies that never came whole` : "";
  const state =
    wanted.tokens > 0 && counted.tokens + wanted.tokens > (limits.tokens ?? 0)
      ? `${counted.tokens} of BUDGET_TOKENS=${limits.tokens ?? 0} are spent, and the next call could take ${wanted.tokens}`
      : `${dollars(counted.usd - allowanceUsd)} of BUDGET_USD=${limits.usd} is spent${lost}, and the next call could cost ${dollars(wanted.usd)}`;
  return new ModelError("budget", `Stopped at the budget: ${state}. Raise it and run again with RESUME=1.`);
}

/** A budget that every worker and every resume of one run draws on, through its ledger. */
export function sharedBudget(ledger: Pick<Ledger, "append" | "balance">, limits: Limits, headroom: Headroom): Budget {
  const inFlight = new Set<Promise<void>>();

  /** Throws nothing, since a reply that has been paid for must reach its trial. */
  function record(entry: LedgerEntry, triesLeft = 2): void {
    try {
      ledger.append(entry);
    } catch (error) {
      headroom.giveUp(error);
      if (triesLeft > 1) record(entry, triesLeft - 1);
    }
  }

  function hold(held: Amount, { profile, simulated }: PlannedCall): Reservation {
    let done = (): void => {};
    const pending = new Promise<void>((resolve) => {
      done = resolve;
    });
    inFlight.add(pending);
    const end = (entry?: LedgerEntry): void => {
      if (!inFlight.delete(pending)) return;
      if (entry) record({ ...entry, usd: entry.usd - held.usd, tokens: entry.tokens - held.tokens, simulated });
      done();
    };
    return {
      settle({ costUsd, usage }) {
        const tokens = profile.prices || isFree(profile) ? 0 : promptTokens(usage) + usage.output;
        end({ event: "paid", costUsd, usd: costUsd ?? 0, tokens });
      },
      release: () => end({ event: "released", usd: 0, tokens: 0 }),
      forfeit: () => end(),
    };
  }

  function fits(wanted: Amount): boolean {
    const { counted } = ledger.balance();
    return counted.usd <= limits.usd && (wanted.tokens === 0 || counted.tokens <= (limits.tokens ?? 0));
  }

  async function reserve(call: PlannedCall): Promise<Reservation> {
    if (headroom.failure) throw headroom.failure;
    const wanted = worstCase(call);
    try {
      // Written before it is checked: of two workers that race, at least one sees the other.
      ledger.append({ event: "reserved", ...wanted, simulated: call.simulated });
    } catch (error) {
      throw headroom.giveUp(error);
    }
    const reservation = hold(wanted, call);
    let granted = false;
    try {
      granted = isFree(call.profile) || fits(wanted);
    } finally {
      if (!granted) reservation.release();
    }
    if (granted) return reservation;
    if (inFlight.size === 0) throw stopped(ledger.balance(), wanted, limits);
    // Running calls hold their worst case, and give most of it back.
    await Promise.race(inFlight);
    return reserve(call);
  }

  return { reserve };
}
