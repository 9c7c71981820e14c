import { armsOf } from "../presentation/view.js";
import { isScored } from "../probes/outcome.js";
import { type Entry, hasResult, isRed } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { type Judgement, VERDICTS } from "../verdict.js";
import type { Change } from "./change.js";

/** One result of the new report, beside its counterpart in the old one. */
export interface Pair {
  before: Entry | undefined;
  after: Entry;
  /** Null unless both have figures, and they differ. */
  change: Change | null;
}

/** Whether a real model answered questions about the compacted context. */
export function scoresFacts(entry: Entry): boolean {
  if (!hasResult(entry) || entry.evidence === "simulated") return false;
  return entry.presentation.survival?.arms.some(({ outcomes }) => outcomes.some(isScored)) ?? false;
}

/** A test whose fixture is gone falls back to the simulator, which is as much a missing recording as a miss is. */
export function needsRecording({ before, after }: Omit<Pair, "change">): boolean {
  const fellBack = before !== undefined && before.evidence !== "simulated" && after.evidence === "simulated";
  return after.rerecord !== undefined || (fellBack && before.model !== after.model);
}

function open(reason: string): Judgement {
  return { verdict: "inconclusive", reason };
}

function armNames(entry: Entry): string[] {
  return hasResult(entry) ? armsOf(entry).map(({ arm }) => arm) : [];
}

/** The result has changed, and no paired test of its facts has decided anything. */
function judgeUntested(before: Entry, after: Entry, change: Change, isCostOnly: boolean): Judgement | undefined {
  const losers = change.facts.filter(({ lost }) => lost.length > 0).map(({ strategy }) => strategy);
  if (losers.length > 0)
    return open(`Facts were lost by ${losers.join(", ")}, and one trial cannot tell whether that is chance.`);
  // A real model that gave the same answers to the same summaries leaves only the cost to judge.
  if (isCostOnly || scoresFacts(after)) return undefined;
  if (armNames(before).length > 0)
    return open("The result changed, and no fact was scored. Record a real model to see what the change forgets.");
  return after.verdict === "inconclusive"
    ? open(`The result changed, and the test has no verdict on it: ${after.reason}`)
    : undefined;
}

/** `isCostOnly` says that a real model scores the facts of this same test, so its simulated runs need only give costs. */
export function judgeResult(pair: Pair, isCostOnly: boolean): Judgement {
  const { before, after, change } = pair;
  if (needsRecording(pair)) {
    const reason = after.rerecord
      ? "Its recording does not hold the requests that it now makes."
      : `Its recording of ${before?.model} is gone, so it ran on the simulator.`;
    return { verdict: "fail", reason };
  }
  const now = `${verdictLabel(after).replace(/^known/, "a known")}: ${after.reason}`;
  const worse = before && VERDICTS.indexOf(after.verdict) > VERDICTS.indexOf(before.verdict);
  const survival = change?.survival;
  if (survival?.verdict === "fail") return { verdict: "fail", reason: survival.reason };
  if (isRed(after) && (!before || !isRed(before) || worse))
    return { verdict: "fail", reason: `The test's verdict is now ${now}` };
  if (change?.unpaired) return open(change.unpaired);
  if (isRed(after)) return open(`The test's verdict is still ${now}`);
  if (worse) return open(`The test's verdict is now ${now}`);
  if (!before) return { verdict: "pass", reason: "It has no counterpart in the old report." };
  if (hasResult(before) && !hasResult(after)) return open("The new run has no figures to compare.");
  const dropped = armNames(before).filter((arm) => !armNames(after).includes(arm));
  if (dropped.length > 0)
    return open(
      `The new run leaves ${dropped.map((arm) => `"${arm}"`).join(" and ")} out of its \`arms\`, so those facts were not compared.`,
    );
  if (survival && !isCostOnly)
    return { verdict: survival.verdict === "pass" ? "pass" : "inconclusive", reason: survival.reason };
  const untested = change && judgeUntested(before, after, change, isCostOnly);
  return untested ?? { verdict: "pass", reason: "The test's own verdict held." };
}
