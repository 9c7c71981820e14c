import { InputError } from "../errors.js";
import { distinct } from "../group.js";
import { armsOf } from "../presentation/view.js";
import { inStableOrder } from "../results/order.js";
import { type Entry, hasResult, isRed, type Report } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { oneLine } from "../text/format.js";
import { allOf, type Judgement, VERDICTS, worstOf } from "../verdict.js";
import { type Change, changeOf, rivalsOf } from "./change.js";
import { type CompareOptions, checkCompareOptions, compareAll } from "./compare.js";
import { describeRise, isRise, judgeCost } from "./cost.js";
import { matchEntries, measureTheSame } from "./match.js";

type Identity = Pick<Entry, "scenario" | "test" | "model" | "evidence">;

/** One result of the new report, judged against the old one. */
export interface GatedResult extends Identity, Judgement {
  status: "unchanged" | "changed" | "added";
  /** The test's own verdicts. */
  before: string | null;
  after: string;
  change: Change | null;
}

/** What `foldcheck compare --json` prints. */
export interface Gate extends Judgement {
  version: 1;
  results: GatedResult[];
  /** Results of the old report that the new one lacks. */
  removed: Identity[];
  /** The largest rise in any result's cost, as a share. Null when none rose. */
  costRise: number | null;
}

export interface GateOptions extends Pick<CompareOptions, "margin" | "critical" | "maxCostRise"> {
  /** A removed test leaves the answer open, where it would fail the gate. */
  allowRemoved?: boolean;
}

const REMOVED_NAMED = 5;

function identityOf({ scenario, test, model, evidence }: Entry): Identity {
  return { scenario, test, model, evidence };
}

function judge(before: Entry | undefined, after: Entry, change: Change | null): Judgement {
  const open = (reason: string): Judgement => ({ verdict: "inconclusive", reason });
  const now = `${verdictLabel(after)}: ${after.reason}`;
  const worse = before && VERDICTS.indexOf(after.verdict) > VERDICTS.indexOf(before.verdict);
  if (isRed(after) && (!before || !isRed(before) || worse))
    return { verdict: "fail", reason: `The test's verdict is now ${now}` };
  if (change?.survival?.verdict === "fail") return { verdict: "fail", reason: change.survival.reason };
  if (change?.unpaired) return open(change.unpaired);
  if (isRed(after)) return open(`The test's verdict is still ${now}`);
  if (worse) return open(`The test's verdict is now ${now}`);
  if (!before) return { verdict: "pass", reason: "It has no counterpart in the old report." };
  if (hasResult(before) && !hasResult(after)) return open("The new run has no figures to compare.");
  if (!change?.survival) return { verdict: "pass", reason: "The test's verdict is no worse." };
  return change.survival.verdict === "pass"
    ? { verdict: "pass", reason: change.survival.reason }
    : open(change.survival.reason);
}

function judgeRemoved(removed: readonly Identity[], verdict: Judgement["verdict"]): Judgement | undefined {
  if (removed.length === 0) return undefined;
  const names = distinct(removed.map(({ test, model }) => `"${oneLine(test, 100)}" on ${model}`));
  const more = names.length > REMOVED_NAMED ? ` and ${names.length - REMOVED_NAMED} more` : "";
  const cure = verdict === "fail" ? " If that is meant, pass --allow-removed." : "";
  return { verdict, reason: `Only the old report has ${names.slice(0, REMOVED_NAMED).join(", ")}${more}.${cure}` };
}

function overall(
  results: readonly GatedResult[],
  removed: readonly Identity[],
  allowRemoved = false,
): Omit<Gate, "version" | "results" | "removed"> {
  const count = (is: (result: GatedResult) => boolean): number => results.filter(is).length;
  const counts = Object.entries({
    worse: count((result) => result.verdict === "fail"),
    "not yet known": count((result) => result.verdict === "inconclusive"),
    "changed and no worse": count((result) => result.verdict === "pass" && result.status === "changed"),
    unchanged: count((result) => result.verdict === "pass" && result.status === "unchanged"),
    new: count((result) => result.verdict === "pass" && result.status === "added"),
    removed: removed.length,
  }).flatMap(([what, number]) => (number > 0 ? [`${number} ${what}`] : []));
  const rises = results.map(({ change }) => change?.costRise).filter(isRise);
  const costRise = rises.length > 0 ? Math.max(...rises) : null;
  const cost =
    costRise === null
      ? ""
      : ` The cost ${describeRise(costRise)}${rises.length > 1 ? ` at most, in ${rises.length} results` : ""}.`;
  const { verdict } = worstOf({ verdict: "pass", reason: "" }, ...results);
  const unrelated = results.every(({ status }) => status === "added") && (results.length > 0 || removed.length === 0);
  // Several results of one test that cannot be told apart are still there, though unpaired.
  const isAmbiguous = (old: Identity): boolean =>
    results.some(
      ({ status, scenario, test, model }) =>
        status === "added" && scenario === old.scenario && test === old.test && model === old.model,
    );
  const judged = allOf(
    { verdict, reason: `Results: ${counts.join(", ") || "none"}.${cost}` },
    unrelated
      ? { verdict: "inconclusive", reason: "The reports have no test in common, so nothing can be paired." }
      : undefined,
    judgeRemoved(removed, unrelated || removed.every(isAmbiguous) || allowRemoved ? "inconclusive" : "fail"),
  );
  return { ...judged, costRise };
}

/** Judges a new report against an old one. A replay of the same recording is unchanged, never a new sample. */
export function gateReports(oldReport: Report, newReport: Report, options: GateOptions = {}): Gate {
  const { allowRemoved, ...limits } = options;
  const [old, current] = [inStableOrder(oldReport).results, inStableOrder(newReport).results];
  const checked = checkCompareOptions(limits, [...old, ...current].filter(hasResult));
  if (
    checked.critical.length > 0 &&
    ![...old, ...current].some((entry) => hasResult(entry) && armsOf(entry).length > 0)
  )
    throw new InputError("--critical names a probe class, and no result in these reports scores probes.");
  const matches = matchEntries(old, current);
  const pairs = current.map((after) => {
    const before = matches.get(after);
    const same = before !== undefined && measureTheSame(before, after);
    const measured = before && !same && hasResult(before) && hasResult(after) ? ([before, after] as const) : undefined;
    return { before, after, same, measured, rivals: measured && rivalsOf(...measured) };
  });
  const tested = pairs.flatMap(({ rivals }) => rivals ?? []);
  const comparisons = compareAll(tested, checked);
  const results = pairs.map(({ before, after, same, measured, rivals }): GatedResult => {
    const change = measured ? changeOf(...measured, (rivals && comparisons[tested.indexOf(rivals)]) ?? null) : null;
    const status = same && before?.verdict === after.verdict ? "unchanged" : "changed";
    return {
      ...identityOf(after),
      ...allOf(judge(before, after, change), judgeCost(change?.costRise, limits.maxCostRise)),
      status: before ? status : "added",
      before: before ? verdictLabel(before) : null,
      after: verdictLabel(after),
      change,
    };
  });
  const matched = new Set(matches.values());
  const removed = old.filter((entry) => !matched.has(entry)).map(identityOf);
  return { version: 1, ...overall(results, removed, allowRemoved), results, removed };
}
