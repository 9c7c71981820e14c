import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { z } from "zod";
import { ModelError } from "./model-error.js";

const VERSION = 2;

/** What counts against a budget. */
export interface Amount {
  usd: number;
  /** Of models without prices. */
  tokens: number;
}

const entrySchema = z.object({
  usd: z.number(),
  tokens: z.number(),
  /** A call is reserved, and then paid or released. If it is neither, its reply was lost. Version 1 did not say. */
  event: z.enum(["reserved", "paid", "released"]).optional(),
  /** Of a paid call. Null without prices. */
  costUsd: z.number().nullable().optional(),
  /** Tells a resume from the run that it resumed. */
  run: z.string().optional(),
  /** `foldcheck serve` answered. */
  simulated: z.boolean().optional(),
});
const lineSchema = entrySchema.extend({ version: z.number().max(VERSION) });

/** A change of the amount that counts against the budget, and its reason. */
export type LedgerEntry = z.infer<typeof entrySchema>;

export const spendingSchema = z.object({
  /** The replies that have a price, and their cost. Preflights and any run that this one resumed are included. */
  calls: z.number(),
  costUsd: z.number(),
  unpricedCalls: z.number(),
  /** The part of `costUsd` that was spent before this resume. */
  earlierUsd: z.number(),
  /** Calls that were sent and never answered whole, and the most that they can have cost. It is not in `costUsd`. */
  lostReplies: z.number(),
  allowanceUsd: z.number(),
});

/** What a live run paid, by its ledger. */
export type Spending = z.infer<typeof spendingSchema>;

export const NO_SPENDING: Readonly<Spending> = {
  calls: 0,
  costUsd: 0,
  unpricedCalls: 0,
  earlierUsd: 0,
  lostReplies: 0,
  allowanceUsd: 0,
};

export interface Balance {
  counted: Amount;
  spending: Spending;
  /** Of two balances of one ledger, the later has more. */
  entries: number;
}

function post({ counted, spending }: Balance, entry: LedgerEntry, run: string): void {
  counted.usd += entry.usd;
  counted.tokens += entry.tokens;
  if (entry.simulated) return;
  const paid = entry.event ? (entry.costUsd ?? 0) : entry.usd;
  spending.costUsd += paid;
  spending.allowanceUsd += entry.usd - paid;
  if (entry.run !== run) spending.earlierUsd += paid;
  if (entry.event) spending.lostReplies += entry.event === "reserved" ? 1 : -1;
  if (entry.event === "paid") spending[entry.costUsd === null ? "unpricedCalls" : "calls"]++;
  // In version 1 only a reservation added to the amount.
  else if (!entry.event && entry.usd > 0) spending.calls++;
}

/** An append-only file. Appends are atomic, so workers share it without a lock and a kill loses nothing. */
export class Ledger {
  readonly #path: string;
  readonly #run: string;
  readonly #file: number;
  readonly #balance: Balance = { counted: { usd: 0, tokens: 0 }, spending: { ...NO_SPENDING }, entries: 0 };
  #position = 0;

  constructor(path: string, run: string, flags: "a+" | "r" = "a+") {
    this.#path = path;
    this.#run = run;
    this.#file = openSync(path, flags);
  }

  static read(path: string, run: string): Balance | undefined {
    if (!existsSync(path)) return undefined;
    const ledger = new Ledger(path, run, "r");
    try {
      return ledger.balance();
    } finally {
      closeSync(ledger.#file);
    }
  }

  append(entry: LedgerEntry): void {
    appendFileSync(this.#file, `${JSON.stringify({ version: VERSION, run: this.#run, ...entry })}\n`);
  }

  balance(): Balance {
    const buffer = Buffer.allocUnsafe(Math.max(0, fstatSync(this.#file).size - this.#position));
    const text = buffer.toString("latin1", 0, readSync(this.#file, buffer, 0, buffer.length, this.#position));
    for (const line of text.split("\n").slice(0, -1)) {
      if (line.trim()) post(this.#balance, this.#parse(line), this.#run);
      this.#balance.entries++;
      this.#position += line.length + 1;
    }
    const { counted, spending, entries } = this.#balance;
    const allowanceUsd = spending.lostReplies > 0 ? Math.max(0, spending.allowanceUsd) : 0;
    return { counted: { ...counted }, spending: { ...spending, allowanceUsd }, entries };
  }

  #parse(line: string): LedgerEntry {
    try {
      // A full disk leaves part of an entry, and the next one follows on the same line.
      return lineSchema.parse(JSON.parse(line.slice(line.lastIndexOf("{"))));
    } catch {
      throw new ModelError(
        "disk",
        `Line ${this.#balance.entries + 1} of ${this.#path} is damaged or from a newer foldcheck, so what was spent is unknown. Delete that line to resume without its amount.`,
      );
    }
  }
}
