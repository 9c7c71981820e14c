import { setTimeout as sleep } from "node:timers/promises";
import { tookEffect } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import { type Script, SYSTEM_PROMPT, secondTask, talk, toolLoop, toolWork } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { happened, type Run, type Runner, type RunSettings } from "./run.js";
import type { Behaviour } from "./summariser.js";
import { Writer } from "./writer.js";

/** Some folds, on a conversation of so many turns. Each is run once, however many checks read it. */
export type Experiment = (turns: number) => Promise<Run[]>;

/** A compactor, and what has been learnt about how to make it fold. */
export interface Lab extends RunSettings {
  run: Runner;
  /** The turns of a full-length conversation. */
  turns: number;
  /** A size at which the compactor folds. */
  size: number;
  /** Whether it called the summariser on an ordinary conversation. */
  callsModel: boolean;
  /** An ordinary conversation that it folds, with a summary if it ever writes one. */
  ordinary: Script;
  /** A single fold. The same arguments give the same experiment. */
  once(script: Script, tokens?: number, enforcesWindow?: boolean): Experiment;
  /** Fold after fold as the conversation goes on, with no new facts after the first and replies of one size. */
  inARow: Experiment;
  /** Two folds within one long tool loop. */
  inOneTurn: Experiment;
  /** A fold, then a fold of its result. */
  twice: Experiment;
}

type Attempt = Pick<Lab, "size" | "ordinary"> & { run: Run };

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
export async function openLab(run: Runner, settings: RunSettings): Promise<Lab | Run[]> {
  const turns = Math.max(2, Math.min(10, Math.floor(settings.window / 1600)));
  const experiments = memoised((script: Script) =>
    memoised((tokens: number) =>
      memoised((enforcesWindow: boolean) =>
        memoised(async (length: number) => [
          await run([SYSTEM_PROMPT, ...script(new Writer(), tokens, length)], { enforcesWindow }),
        ]),
      ),
    ),
  );
  const attempts: Attempt[] = [];
  const summarising = (): Attempt | undefined => attempts.find(({ run }) => happened(run) && run.calls.length > 0);
  // A compactor that prunes first may summarise only when there is nothing to prune, or only at a larger size.
  for (const size of SIZES.map((share) => share * settings.window)) {
    for (const ordinary of [toolWork, talk]) {
      if (summarising()) break;
      for (const run of await experiments(ordinary)(size)(false)(turns)) attempts.push({ size, ordinary, run });
    }
  }
  const chosen = summarising() ?? attempts.find(({ run }) => happened(run));
  if (!chosen) return attempts.map(({ run }) => run);
  const lab: Lab = {
    ...settings,
    run,
    turns,
    size: chosen.size,
    ordinary: chosen.ordinary,
    callsModel: attempts.some(({ run }) => run.calls.length > 0),
    once: (script, tokens = chosen.size, enforcesWindow = false) => experiments(script)(tokens)(enforcesWindow),
    inARow: memoised((length: number) =>
      foldAsItGrows(lab, length, [lab.ordinary, lab.ordinary], (runs) => growthIsSettled(runs, lab.target)),
    ),
    inOneTurn: memoised((length: number) =>
      foldAsItGrows(lab, length, [secondTask, toolLoop], (runs) => runs.length === 2),
    ),
    twice: following(experiments(chosen.ordinary)(chosen.size)(false), (first) => foldAgain(run, first)),
  };
  return lab;
}

/** Folds `opening`, then adds `sequel` and folds again, until `done`. */
async function foldAsItGrows(
  lab: Lab,
  turns: number,
  [opening, sequel]: [Script, Script],
  done: (runs: Run[]) => boolean,
): Promise<Run[]> {
  const writer = new Writer();
  const runs: Run[] = [];
  while (runs.length < MOST_FOLDS) {
    const { messages = [SYSTEM_PROMPT], state } = runs.at(-1) ?? {};
    const share = runs.length === 0 ? 1 : Math.max(1 - countTokens(messages) / lab.size, 1 / 4);
    const added = (runs.length === 0 ? opening : sequel)(writer, lab.size * share, Math.ceil(turns * share));
    writer.plantsFacts = false;
    const run = await lab.run([...messages, ...added], { padTo: lab.window / 40 }, state);
    runs.push(run);
    if ((!tookEffect(run) && run.outcome !== "declined") || done(runs)) break;
  }
  return runs;
}

function growthIsSettled(runs: Run[], target: number): boolean {
  const sizes = summarySizes(runs);
  return sizes.length >= FOLDS_IN_A_ROW && (!keepsGrowing(runs) || Math.max(...sizes) > target);
}

async function foldAgain(run: Runner, first: Run): Promise<Run[]> {
  if (!tookEffect(first)) return [];
  const second = await run(first.messages, {}, first.state);
  const size = countTokens(first.messages);
  const [summary = 0] = summarySizes([first]);
  if (second.outcome !== "declined" || summary === 0 || summary > size * AMPLE_ROOM) return [second];
  // Being under its target may be all that stopped it, and a user can ask for a fold at any time.
  return [second, await run(second.messages, {}, second.state, Math.floor(size * 0.9))];
}

/** The fold of `first`, then the runs that `next` makes from it. */
function following(first: Experiment, next: (run: Run) => Promise<Run[]>): Experiment {
  return memoised(async (turns: number) => {
    const runs = await first(turns);
    const [run] = runs;
    return run && happened(run) ? [run, ...(await next(run))] : runs;
  });
}

/** The same fold twice, at different times. */
export function repeated(lab: Lab, first: Experiment): Experiment {
  return following(first, async ({ before, behaviour, endedAt }) => {
    await sleep(Math.max(0, endedAt + TICK_MS - Date.now()));
    return [await lab.run(before, behaviour)];
  });
}

/** A fold, the same with a failing summariser, and, if that left state behind, the next try. */
export function sabotaged(lab: Lab, first: Experiment, fails: (calls: number) => Behaviour["fails"]): Experiment {
  return following(first, async ({ before, behaviour, calls }) => {
    const failure = fails(calls.length);
    if (!failure) return [];
    const failed = await lab.run(before, { ...behaviour, fails: failure });
    const leftState = failed.outcome === "declined" && (failed.state ?? null) !== null;
    return leftState ? [failed, await lab.run(before, behaviour, failed.state)] : [failed];
  });
}
