import { fullTextOf, type Message } from "../conversation/message.js";
import { pairGroups } from "../conversation/tool-pairs.js";
import type { CalibratedCompactor, FoldSeries } from "./calibrate.js";
import type { Check } from "./check.js";
import { type FoundFault, firstFault } from "./engine.js";
import { type CheckedFold, happened } from "./record.js";
import { replay, type SavedStep, stepsOf } from "./saved-failure.js";

const FEWER_TURNS = [1, 2, 4];
/** No smaller conversation is sought once an attempt takes this long, as it does with a compactor that backs off. */
const SLOW_MS = 3000;
/** The folds that may be spent on leaving messages out. */
const MOST_FOLDS = 12;
/** A conversation of this many groups of messages can be read as it is. */
const SMALL_ENOUGH = 4;
/** A longer conversation is not shown in full, so another that shows the fault is tried in its place. */
const READABLE_MESSAGES = 13;
const MOST_TRIED = 3;

const wasSlow = ({ fold }: FoundFault): boolean => (fold.timing?.durationMs ?? 0) > SLOW_MS;
const keyOf = (group: Message[]): string => group.map(fullTextOf).join("\n");

/** Steps that share a conversation lose the same messages. */
function without(steps: readonly SavedStep[], keys: readonly string[]): SavedStep[] {
  return steps.map((step) => ({
    ...step,
    messages: pairGroups(step.messages).flatMap((group) => (keys.includes(keyOf(group)) ? [] : group)),
  }));
}

/** The groups that can go and leave a request that a provider takes: not the system prompt, nor either end. */
function removable({ folds: [first] }: FoundFault): string[] {
  return pairGroups(first?.job.added ?? [])
    .slice(2, -1)
    .map(keyOf);
}

/** Tries the conversation with fewer turns, and then leaves out halves, quarters and so on of what remains. */
async function shrink(
  check: Check,
  subject: CalibratedCompactor,
  series: FoldSeries,
  found: FoundFault,
): Promise<FoundFault> {
  let smallest = found;
  let slow = wasSlow(found);
  const improves = async (attempt: () => Promise<CheckedFold[]>): Promise<boolean> => {
    const started = Date.now();
    const next = firstFault(check, subject, await attempt());
    slow = Date.now() - started > SLOW_MS;
    // A short conversation that is not folded at all shows something else.
    if (next?.fold.outcome !== found.fold.outcome) return false;
    smallest = next;
    return true;
  };
  for (const turns of FEWER_TURNS) if (slow || turns >= subject.turns || (await improves(() => series(turns)))) break;
  if (!happened(found.fold) || check.needsTime) return smallest;
  let folds = 0;
  for (let size = Math.ceil(removable(smallest).length / 2); size >= 1; size = Math.floor(size / 2)) {
    for (let at = 0; at < removable(smallest).length; ) {
      const keys = removable(smallest);
      folds += smallest.folds.length;
      if (slow || folds > MOST_FOLDS || keys.length <= SMALL_ENOUGH) return smallest;
      const steps = without(stepsOf(smallest.folds), keys.slice(at, at + size));
      if (!(await improves(() => replay(subject, steps)))) at += size;
    }
  }
  return smallest;
}

/** Shrinks the first of the series that show a fault, and the next few if it stays long. */
export async function smallestOf(
  check: Check,
  subject: CalibratedCompactor,
  faulty: readonly { series: FoldSeries; found: FoundFault }[],
): Promise<FoundFault | undefined> {
  let smallest: FoundFault | undefined;
  for (const { series, found } of faulty.slice(0, MOST_TRIED)) {
    const next = await shrink(check, subject, series, found);
    if (!smallest || next.fold.before.length < smallest.fold.before.length) smallest = next;
    if (smallest.fold.before.length <= READABLE_MESSAGES || wasSlow(found)) break;
  }
  return smallest;
}
