import {
  hugeEarlyPaste,
  hugeEarlyResult,
  hugeLastResult,
  type Storyline,
  secondTask,
  talk,
  toolWork,
} from "./conversations.js";
import { cutOf } from "./cuts.js";
import { type FoldSeries, perRig, type Rig, shared } from "./rig.js";
import { inARow, inOneTurn, twice } from "./series.js";
import { endingBusy, varied } from "./variants.js";

// The folds that several checks read.

export const ENFORCED = { behaviour: { enforcesWindow: true } };
const CUTS_OF_A_LOG = 4;

/** Conversations that no single request can hold, with a summariser that refuses such a request. */
export function overWindow(rig: Rig): FoldSeries[] {
  return [
    rig.once(toolWork, Math.max(rig.size, rig.window * 1.1), ENFORCED),
    ...[talk, hugeEarlyResult, hugeEarlyPaste].map((storyline) => rig.once(storyline, rig.window * 2, ENFORCED)),
  ];
}

export function endingHuge(rig: Rig): FoldSeries {
  return rig.once(hugeLastResult, Math.max(rig.size, rig.window * 0.9));
}

export const busyEnd = perRig((rig) => rig.once(endingBusy(rig.ordinary, "messages")));

/** One cut of each of the user's logs. A cut has as many turns as the log gives it. */
export function logCuts(rig: Rig, number: number, tokens = rig.size, job = {}): FoldSeries[] {
  return rig.logs.map((log) => {
    const series = shared(async () => [await rig.run({ ...job, ...cutOf(log, { ...rig, number, tokens }) })]);
    return () => series(undefined);
  });
}

export const firstCuts = perRig((rig) => logCuts(rig, 0));

/** The varied conversations, and the cuts of the user's logs. */
export const variety = perRig((rig): FoldSeries[] => {
  const storylines = Array.from({ length: rig.conversations }, (_, index): Storyline => varied(rig.seed, index + 1));
  return [
    ...storylines.map((storyline, index) =>
      rig.once(storyline, rig.size, { origin: `conversation ${index + 1} of seed ${rig.seed}` }),
    ),
    ...firstCuts(rig),
    ...Array.from({ length: CUTS_OF_A_LOG - 1 }, (_, index) => logCuts(rig, index + 1)).flat(),
  ];
});

/** For a fault that can show in any fold. */
export function mostFolds(rig: Rig): FoldSeries[] {
  return [
    rig.once(secondTask),
    busyEnd(rig),
    endingHuge(rig),
    inARow(rig),
    inOneTurn(rig),
    twice(rig),
    ...overWindow(rig),
    ...variety(rig),
  ];
}
