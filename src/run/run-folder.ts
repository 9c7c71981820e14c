import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Budget, type Limits, ledgerTotal, sharedBudget } from "../models/budget.js";
import type { Provided } from "./channel.js";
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

/** The run's budget. The last run's folder is cleared only at the first call, so that a mistyped command spares it. */
export function runBudget(mode: Mode, provided: Provided, limits: Limits): Budget {
  const folder = runFolder(mode, provided);
  let budget: Budget | undefined;
  function open(): Budget {
    if (!isOwn(mode, provided)) {
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, OWNER), provided.runId);
    }
    return sharedBudget(join(folder, LEDGER), limits);
  }
  return {
    reserve(call) {
      budget ??= open();
      return budget.reserve(call);
    },
  };
}

export function spentUsd(mode: Mode, provided: Provided): number {
  return isOwn(mode, provided) ? ledgerTotal(join(runFolder(mode, provided), LEDGER)) : 0;
}
