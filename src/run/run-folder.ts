import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Budget, type Limits, sharedBudget } from "../models/budget.js";
import { diskError, type Headroom, holdHeadroom } from "../models/disk.js";
import { Ledger, NO_SPENDING, type Spending, spendingSchema } from "../models/ledger.js";
import { sumKnown } from "../models/prices.js";
import type { LedgerState, Provided } from "./channel.js";
import { LOCK } from "./run-lock.js";
import type { Mode } from "./settings/mode.js";

const LEDGER = "ledger.jsonl";
const OWNER = "run-id";

/** Holds a live run's ledger and finished trials. Shards that share a disk each get their own. */
export function runFolder({ stateDir }: Mode, { shard }: Provided): string {
  return join(stateDir, shard ? `run-${shard.index}-of-${shard.count}` : "run");
}

function isOwn(mode: Mode, provided: Provided): boolean {
  const path = join(runFolder(mode, provided), OWNER);
  return mode.resume || (existsSync(path) && readFileSync(path, "utf8") === provided.runId);
}

/** Saved trials hold the text of a user's logs. A `STATE_DIR` that also holds other files must not hide those. */
function hideFromGit(stateDir: string, folder: string): void {
  const isOurs = readdirSync(stateDir).every((name) => /^(run(-\d+-of-\d+)?|cold-restart)$/.test(name));
  writeFileSync(join(isOurs ? stateDir : folder, ".gitignore"), "*\n");
}

function runTag({ runId }: Provided): string {
  return runId.slice(0, 8);
}

/** What a live run keeps on disk. */
export interface RunStore {
  budget: Budget;
  /** Runs a write of what has been paid for. If the disk is full, it gets the space that was held back. */
  save(write: () => Promise<void>): Promise<void>;
}

/** The last run's folder is cleared only at the first call, so that a mistyped command spares it. */
export function runStore(mode: Mode, provided: Provided, limits: Limits): RunStore {
  const folder = runFolder(mode, provided);
  let opened: { budget: Budget; headroom: Headroom } | undefined;
  function open(): { budget: Budget; headroom: Headroom } {
    try {
      const own = isOwn(mode, provided);
      mkdirSync(folder, { recursive: true });
      for (const name of own ? [] : readdirSync(folder))
        if (name !== LOCK) rmSync(join(folder, name), { recursive: true, force: true });
      if (!own) writeFileSync(join(folder, OWNER), provided.runId);
      hideFromGit(mode.stateDir, folder);
      const headroom = holdHeadroom(folder);
      return { headroom, budget: sharedBudget(new Ledger(join(folder, LEDGER), runTag(provided)), limits, headroom) };
    } catch (error) {
      throw diskError(folder, error);
    }
  }
  return {
    budget: {
      async reserve(call) {
        opened ??= open();
        return opened.budget.reserve(call);
      },
    },
    async save(write) {
      opened ??= open();
      const { headroom } = opened;
      await write().catch((error) => {
        const failure = headroom.giveUp(error);
        return write().catch(() => Promise.reject(failure));
      });
    },
  };
}

export function ledgerState(mode: Mode, provided: Provided): LedgerState | undefined {
  if (!mode.live || provided.refusal || !isOwn(mode, provided)) return undefined;
  try {
    const balance = Ledger.read(join(runFolder(mode, provided), LEDGER), runTag(provided));
    return balance && { shard: provided.shard?.index ?? 0, spending: balance.spending, entries: balance.entries };
  } catch {
    // A ledger that cannot be read has already stopped the calls, with its own message.
    return undefined;
  }
}

/** The sum of each shard's last state. */
export function spendingOf(states: readonly LedgerState[]): Spending | undefined {
  const last = new Map(
    states.toSorted((a, b) => a.entries - b.entries).map(({ shard, spending }) => [shard, spending]),
  );
  if (last.size === 0) return undefined;
  const total = { ...NO_SPENDING };
  for (const field of spendingSchema.keyof().options)
    total[field] = sumKnown([...last.values()].map((one) => one[field])) ?? 0;
  return total;
}
