import { type CalibratedCompactor, type FoldSeries, memoised, perCompactor } from "./calibrate.js";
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
import { following, inARow, inOneTurn, twice } from "./series.js";
import { endingBusy, ofAStranger, varied } from "./variants.js";

// The folds that several checks read.

export const ENFORCED = { behaviour: { enforcesWindow: true } };
const CUTS_OF_A_LOG = 4;

/** Conversations that no single request can hold, with a summariser that refuses such a request. */
export function overWindow(subject: CalibratedCompactor): FoldSeries[] {
  return [
    subject.once(toolWork, Math.max(subject.size, subject.window * 1.1), ENFORCED),
    ...[talk, hugeEarlyResult, hugeEarlyPaste].map((storyline) =>
      subject.once(storyline, subject.window * 2, ENFORCED),
    ),
  ];
}

export function endingHuge(subject: CalibratedCompactor): FoldSeries {
  return subject.once(hugeLastResult, Math.max(subject.size, subject.window * 0.9));
}

export const busyEnd = perCompactor((subject) => subject.once(endingBusy(subject.ordinary, "messages")));

/** A fold, and then that of another conversation with the same call ids and other markers. */
export const besideAStranger = perCompactor((subject) => {
  const stranger = subject.once(ofAStranger(subject.ordinary));
  return following(subject.once(subject.ordinary), (_, turns) => stranger(turns));
});

/** One cut of each of the user's logs. A cut has as many turns as the log gives it. */
export function logCuts(subject: CalibratedCompactor, number: number, tokens = subject.size, job = {}): FoldSeries[] {
  return subject.logs.map((log) => {
    const series = memoised(async () => [await subject.run({ ...job, ...cutOf(log, { ...subject, number, tokens }) })]);
    return () => series(undefined);
  });
}

export const firstCuts = perCompactor((subject) => logCuts(subject, 0));

/** The varied conversations, and the cuts of the user's logs. */
export const variety = perCompactor((subject): FoldSeries[] => {
  const storylines = Array.from(
    { length: subject.conversations },
    (_, index): Storyline => varied(subject.seed, index + 1),
  );
  return [
    ...storylines.map((storyline, index) =>
      subject.once(storyline, subject.size, { origin: `conversation ${index + 1} of seed ${subject.seed}` }),
    ),
    ...firstCuts(subject),
    ...Array.from({ length: CUTS_OF_A_LOG - 1 }, (_, index) => logCuts(subject, index + 1)).flat(),
  ];
});

/** For a fault that can show in any fold. */
export function mostFolds(subject: CalibratedCompactor): FoldSeries[] {
  return [
    subject.once(secondTask),
    busyEnd(subject),
    endingHuge(subject),
    inARow(subject),
    inOneTurn(subject),
    twice(subject),
    ...overWindow(subject),
    ...variety(subject),
  ];
}
