import { setTimeout as sleep } from "node:timers/promises";
import { tookEffect } from "../compaction/fold.js";
import { partsOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import type { Call } from "../models/model.js";
import { STEP } from "./agent/turn-writer.js";
import { type CalibratedCompactor, type FoldSeries, memoised, perCompactor } from "./calibrate.js";
import { type Storyline, SYSTEM_PROMPT, secondTask, toolLoop } from "./conversations.js";
import { FOLDS_IN_A_ROW, keepsGrowing, summarySizes } from "./growth.js";
import { type CheckedFold, happened } from "./record.js";
import type { SummariserBehaviour } from "./summariser.js";
import { Writer } from "./writer.js";

/** A summary that is still growing gets this many folds in which to be condensed. */
const MOST_FOLDS = 12;
/** A summary under this share of the context need not be cut to meet a slightly lower target. */
const AMPLE_ROOM = 1 / 8;
/** A clock that shows seconds has moved by then. */
const TICK_MS = 1050;

/** However large the window, one reply and its result are seldom longer. */
const LONGEST_STEP = 2000;
const UNPRUNABLE = 0.4;

/** Folds `opening`, then adds `sequel` and folds again, until `done`. */
function asItGrows(
  subject: CalibratedCompactor,
  opening: Storyline,
  sequel: Storyline,
  done: (folds: CheckedFold[]) => boolean,
): FoldSeries {
  return memoised(async (turns: number) => {
    const writer = new Writer();
    const folds: CheckedFold[] = [];
    while (folds.length < MOST_FOLDS) {
      const after = folds.at(-1);
      const share = after ? Math.max(1 - countTokens(after.messages) / subject.size, 1 / 4) : 1;
      const added = after
        ? sequel(writer, subject.size * share, Math.ceil(turns * share))
        : [SYSTEM_PROMPT, ...opening(writer, subject.size, turns)];
      writer.plantsFacts = false;
      const fold = await subject.run({ added, after, behaviour: { padTo: subject.window / 40 } });
      folds.push(fold);
      if ((!tookEffect(fold) && fold.outcome !== "declined") || done(folds)) break;
    }
    return folds;
  });
}

/** Fold after fold as the conversation goes on, with no new facts after the first and replies of one size. */
export const inARow = perCompactor((subject) =>
  asItGrows(subject, subject.ordinary, subject.ordinary, (folds) => {
    const sizes = summarySizes(folds);
    return sizes.length >= FOLDS_IN_A_ROW && (!keepsGrowing(folds) || Math.max(...sizes) > subject.target);
  }),
);

/** Two folds within one long tool loop. */
export const inOneTurn = perCompactor((subject) =>
  asItGrows(subject, secondTask, toolLoop, (folds) => folds.length === 2),
);

/** The fold of `first`, then the folds that `next` makes from it. */
export function following(
  first: FoldSeries,
  next: (fold: CheckedFold, turns: number) => Promise<CheckedFold[]>,
): FoldSeries {
  return memoised(async (turns: number) => {
    const folds = await first(turns);
    const [fold] = folds;
    return fold && happened(fold) ? [fold, ...(await next(fold, turns))] : folds;
  });
}

/** A fold, and then a call after each of `count` requests, for as long as the window holds them. */
function afterEachRequest(subject: CalibratedCompactor, count: number): FoldSeries {
  const step = Math.min(subject.window * STEP, LONGEST_STEP);
  return following(subject.once(subject.ordinary), async (first) => {
    const writer = Object.assign(new Writer({ thousands: 200, calls: "later" }), { plantsFacts: false });
    // What cannot be pruned piles up, so that each prune frees less than the last.
    const written = subject.onlyPrunes ? 0 : step * UNPRUNABLE;
    const calls: CheckedFold[] = [];
    for (let after = first; calls.length < count && after.tokensAfter < subject.window; ) {
      const [call, ...results] = writer.round({ results: [step - written] });
      const remark = written > 0 ? partsOf(writer.assistant(written)) : [];
      const request = after === first ? [writer.user()] : [];
      after = await subject.run({
        after,
        added: [...request, { ...call, content: [...remark, ...call.content] }, ...results],
      });
      calls.push(after);
      if (!tookEffect(after) && after.outcome !== "declined") break;
    }
    return calls;
  });
}

export const soonAfter = perCompactor((subject) => afterEachRequest(subject, 2));
export const turnAfterTurn = perCompactor((subject) => afterEachRequest(subject, subject.onlyPrunes ? 12 : 36));

/** A fold, then a fold of its result. */
export function refolded(subject: CalibratedCompactor, series: FoldSeries): FoldSeries {
  return following(series, async (first) => {
    if (!tookEffect(first)) return [];
    const { origin } = first.job;
    const second = await subject.run({ after: first, origin });
    const size = countTokens(first.messages);
    const [summary = 0] = summarySizes([first]);
    if (second.outcome !== "declined" || summary === 0 || summary > size * AMPLE_ROOM) return [second];
    // Being under its target may be all that stopped it, and a user can ask for a fold at any time.
    return [second, await subject.run({ after: second, origin, target: Math.floor(size * 0.9) })];
  });
}

export const twice = perCompactor((subject) => refolded(subject, subject.once(subject.ordinary)));

export async function nextTick({ timing }: CheckedFold): Promise<void> {
  await sleep(Math.max(0, (timing?.endedAt ?? 0) + TICK_MS - Date.now()));
}

/** The same fold twice, at different times. */
export function repeated(subject: CalibratedCompactor, first: FoldSeries): FoldSeries {
  return following(first, async (fold) => {
    await nextTick(fold);
    return [await subject.run(fold.job)];
  });
}

/** A fold, the same with a failing summariser, and, if that left state behind, the next try. */
export function sabotaged(
  subject: CalibratedCompactor,
  first: FoldSeries,
  fails: (calls: Call[]) => SummariserBehaviour["fails"],
): FoldSeries {
  return following(first, async (healthy) => {
    const { behaviour, origin } = healthy.job;
    const failure = fails(healthy.calls);
    if (!failure) return [];
    const failed = await subject.run({ ...healthy.job, behaviour: { ...behaviour, fails: failure } });
    const leftState = failed.outcome === "declined" && (failed.state ?? null) !== null;
    return leftState ? [failed, await subject.run({ after: failed, behaviour, origin })] : [failed];
  });
}
