import { setTimeout as sleep } from "node:timers/promises";
import { tookEffect } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import type { Call } from "../models/model.js";
import { type Storyline, SYSTEM_PROMPT, secondTask, toolLoop } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { type FoldSeries, perRig, type Rig, shared } from "./rig.js";
import { type CheckedFold, type FoldJob, happened } from "./run.js";
import type { Behaviour } from "./summariser.js";
import { Writer } from "./writer.js";

/** A summary that is still growing gets this many folds in which to be condensed. */
const MOST_FOLDS = 12;
/** A summary under this share of the context need not be cut to meet a slightly lower target. */
const AMPLE_ROOM = 1 / 8;
/** A clock that shows seconds has moved by then. */
const TICK_MS = 1050;

/** Folds `opening`, then adds `sequel` and folds again, until `done`. */
function asItGrows(
  rig: Rig,
  opening: Storyline,
  sequel: Storyline,
  done: (runs: CheckedFold[]) => boolean,
): FoldSeries {
  return shared(async (turns: number) => {
    const writer = new Writer();
    const runs: CheckedFold[] = [];
    while (runs.length < MOST_FOLDS) {
      const after = runs.at(-1);
      const share = after ? Math.max(1 - countTokens(after.messages) / rig.size, 1 / 4) : 1;
      const added = after
        ? sequel(writer, rig.size * share, Math.ceil(turns * share))
        : [SYSTEM_PROMPT, ...opening(writer, rig.size, turns)];
      writer.plantsFacts = false;
      const run = await rig.run({ added, after, behaviour: { padTo: rig.window / 40 } });
      runs.push(run);
      if ((!tookEffect(run) && run.outcome !== "declined") || done(runs)) break;
    }
    return runs;
  });
}

/** Fold after fold as the conversation goes on, with no new facts after the first and replies of one size. */
export const inARow = perRig((rig) =>
  asItGrows(rig, rig.ordinary, rig.ordinary, (runs) => {
    const sizes = summarySizes(runs);
    return sizes.length >= FOLDS_IN_A_ROW && (!keepsGrowing(runs) || Math.max(...sizes) > rig.target);
  }),
);

/** Two folds within one long tool loop. */
export const inOneTurn = perRig((rig) => asItGrows(rig, secondTask, toolLoop, (runs) => runs.length === 2));

/** The fold of `first`, then the runs that `next` makes from it. */
export function following(
  first: FoldSeries,
  next: (run: CheckedFold, turns: number) => Promise<CheckedFold[]>,
): FoldSeries {
  return shared(async (turns: number) => {
    const runs = await first(turns);
    const [run] = runs;
    return run && happened(run) ? [run, ...(await next(run, turns))] : runs;
  });
}

/** The job that gives the compactor the same input as `run` did. */
export function again({ added, behaviour, origin }: CheckedFold): FoldJob {
  return { added, behaviour, origin };
}

/** A fold, then a fold of its result. */
export function refolded(rig: Rig, series: FoldSeries): FoldSeries {
  return following(series, async (first) => {
    if (!tookEffect(first)) return [];
    const { origin } = first;
    const second = await rig.run({ after: first, origin });
    const size = countTokens(first.messages);
    const [summary = 0] = summarySizes([first]);
    if (second.outcome !== "declined" || summary === 0 || summary > size * AMPLE_ROOM) return [second];
    // Being under its target may be all that stopped it, and a user can ask for a fold at any time.
    return [second, await rig.run({ after: second, origin, target: Math.floor(size * 0.9) })];
  });
}

export const twice = perRig((rig) => refolded(rig, rig.once(rig.ordinary)));

export async function nextTick({ endedAt }: CheckedFold): Promise<void> {
  await sleep(Math.max(0, endedAt + TICK_MS - Date.now()));
}

/** The same fold twice, at different times. */
export function repeated(rig: Rig, first: FoldSeries): FoldSeries {
  return following(first, async (run) => {
    await nextTick(run);
    return [await rig.run(again(run))];
  });
}

/** A fold, the same with a failing summariser, and, if that left state behind, the next try. */
export function sabotaged(rig: Rig, first: FoldSeries, fails: (calls: Call[]) => Behaviour["fails"]): FoldSeries {
  return following(first, async (healthy) => {
    const { behaviour, origin } = healthy;
    const failure = fails(healthy.calls);
    if (!failure) return [];
    const failed = await rig.run({ ...again(healthy), behaviour: { ...behaviour, fails: failure } });
    const leftState = failed.outcome === "declined" && (failed.state ?? null) !== null;
    return leftState ? [failed, await rig.run({ after: failed, behaviour, origin })] : [failed];
  });
}
