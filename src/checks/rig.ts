import { setTimeout as sleep } from "node:timers/promises";
import { tookEffect } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import { type Storyline, SYSTEM_PROMPT, secondTask, talk, toolLoop, toolWork } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { type CheckedFold, happened, type RigSettings, type Runner } from "./run.js";
import type { Behaviour } from "./summariser.js";
import { Writer } from "./writer.js";

/** Some folds, on a conversation of so many turns. Each is run once, however many checks read it. */
export type FoldSeries = (turns: number) => Promise<CheckedFold[]>;

/** A compactor, and what has been learnt about how to make it fold. */
export interface Rig extends RigSettings {
  run: Runner;
  /** The turns of a full-length conversation. */
  turns: number;
  /** A size at which the compactor folds. */
  size: number;
  /** Whether it called the summariser on an ordinary conversation. */
  callsModel: boolean;
  /** An ordinary conversation that it folds, with a summary if it ever writes one. */
  ordinary: Storyline;
  /** A single fold. The same arguments give the same experiment. */
  once(script: Storyline, tokens?: number, enforcesWindow?: boolean): FoldSeries;
  /** Fold after fold as the conversation goes on, with no new facts after the first and replies of one size. */
  inARow: FoldSeries;
  /** Two folds within one long tool loop. */
  inOneTurn: FoldSeries;
  /** A fold, then a fold of its result. */
  twice: FoldSeries;
}

type SizeTried = Pick<Rig, "size" | "ordinary"> & { run: CheckedFold };

/** As shares of the window. A compactor that triggers itself may wait until the window is full. */
export const SIZES = [0.75, 0.95, 1.1, 1.5];
/** A summary that is still growing gets this many folds in which to be condensed. */
const MOST_FOLDS = 12;
/** A summary under this share of the context need not be cut to meet a slightly lower target. */
const AMPLE_ROOM = 1 / 8;
/** A clock that shows seconds has moved by then. */
const TICK_MS = 1050;

function memoised<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as Value);
}

/** Finds the size at which the compactor folds. If it never does, returns the attempts instead. */
export async function openRig(run: Runner, settings: RigSettings): Promise<Rig | CheckedFold[]> {
  const turns = Math.max(2, Math.min(10, Math.floor(settings.window / 1600)));
  const experiments = memoised((script: Storyline) =>
    memoised((tokens: number) =>
      memoised((enforcesWindow: boolean) =>
        memoised(async (length: number) => [
          await run([SYSTEM_PROMPT, ...script(new Writer(), tokens, length)], { enforcesWindow }),
        ]),
      ),
    ),
  );
  const attempts: SizeTried[] = [];
  const summarising = (): SizeTried | undefined => attempts.find(({ run }) => happened(run) && run.calls.length > 0);
  // A compactor that prunes first may summarise only when there is nothing to prune, or only at a larger size.
  for (const size of SIZES.map((share) => share * settings.window)) {
    for (const ordinary of [toolWork, talk]) {
      if (summarising()) break;
      for (const run of await experiments(ordinary)(size)(false)(turns)) attempts.push({ size, ordinary, run });
    }
  }
  const chosen = summarising() ?? attempts.find(({ run }) => happened(run));
  if (!chosen) return attempts.map(({ run }) => run);
  const rig: Rig = {
    ...settings,
    run,
    turns,
    size: chosen.size,
    ordinary: chosen.ordinary,
    callsModel: attempts.some(({ run }) => run.calls.length > 0),
    once: (script, tokens = chosen.size, enforcesWindow = false) => experiments(script)(tokens)(enforcesWindow),
    inARow: memoised((length: number) =>
      foldAsItGrows(rig, length, [rig.ordinary, rig.ordinary], (runs) => growthIsSettled(runs, rig.target)),
    ),
    inOneTurn: memoised((length: number) =>
      foldAsItGrows(rig, length, [secondTask, toolLoop], (runs) => runs.length === 2),
    ),
    twice: following(experiments(chosen.ordinary)(chosen.size)(false), (first) => foldAgain(run, first)),
  };
  return rig;
}

/** Folds `opening`, then adds `sequel` and folds again, until `done`. */
async function foldAsItGrows(
  rig: Rig,
  turns: number,
  [opening, sequel]: [Storyline, Storyline],
  done: (runs: CheckedFold[]) => boolean,
): Promise<CheckedFold[]> {
  const writer = new Writer();
  const runs: CheckedFold[] = [];
  while (runs.length < MOST_FOLDS) {
    const { messages = [SYSTEM_PROMPT], state } = runs.at(-1) ?? {};
    const share = runs.length === 0 ? 1 : Math.max(1 - countTokens(messages) / rig.size, 1 / 4);
    const added = (runs.length === 0 ? opening : sequel)(writer, rig.size * share, Math.ceil(turns * share));
    writer.plantsFacts = false;
    const run = await rig.run([...messages, ...added], { padTo: rig.window / 40 }, state);
    runs.push(run);
    if ((!tookEffect(run) && run.outcome !== "declined") || done(runs)) break;
  }
  return runs;
}

function growthIsSettled(runs: CheckedFold[], target: number): boolean {
  const sizes = summarySizes(runs);
  return sizes.length >= FOLDS_IN_A_ROW && (!keepsGrowing(runs) || Math.max(...sizes) > target);
}

async function foldAgain(run: Runner, first: CheckedFold): Promise<CheckedFold[]> {
  if (!tookEffect(first)) return [];
  const second = await run(first.messages, {}, first.state);
  const size = countTokens(first.messages);
  const [summary = 0] = summarySizes([first]);
  if (second.outcome !== "declined" || summary === 0 || summary > size * AMPLE_ROOM) return [second];
  // Being under its target may be all that stopped it, and a user can ask for a fold at any time.
  return [second, await run(second.messages, {}, second.state, Math.floor(size * 0.9))];
}

/** The fold of `first`, then the runs that `next` makes from it. */
function following(first: FoldSeries, next: (run: CheckedFold) => Promise<CheckedFold[]>): FoldSeries {
  return memoised(async (turns: number) => {
    const runs = await first(turns);
    const [run] = runs;
    return run && happened(run) ? [run, ...(await next(run))] : runs;
  });
}

/** The same fold twice, at different times. */
export function repeated(rig: Rig, first: FoldSeries): FoldSeries {
  return following(first, async ({ before, behaviour, endedAt }) => {
    await sleep(Math.max(0, endedAt + TICK_MS - Date.now()));
    return [await rig.run(before, behaviour)];
  });
}

/** A fold, the same with a failing summariser, and, if that left state behind, the next try. */
export function sabotaged(rig: Rig, first: FoldSeries, fails: (calls: number) => Behaviour["fails"]): FoldSeries {
  return following(first, async ({ before, behaviour, calls }) => {
    const failure = fails(calls.length);
    if (!failure) return [];
    const failed = await rig.run(before, { ...behaviour, fails: failure });
    const leftState = failed.outcome === "declined" && (failed.state ?? null) !== null;
    return leftState ? [failed, await rig.run(before, behaviour, failed.state)] : [failed];
  });
}
