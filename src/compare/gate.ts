import { InputError } from "../errors.js";
import { distinct } from "../group.js";
import { armsOf } from "../presentation/view.js";
import { inStableOrder } from "../results/order.js";
import { quotesLogs, withoutLogReason } from "../results/private.js";
import { type Entry, hasResult, type Report } from "../results/schema.js";
import { withoutSecrets } from "../secrets/mask.js";
import { oneLine } from "../text/format.js";
import { allOf, type Judgement, worstOf } from "../verdict.js";
import { type Change, changeOf, rivalsOf } from "./change.js";
import { type CompareOptions, checkCompareOptions, compareAll } from "./compare.js";
import { describeRise, isRise, judgeCost } from "./cost.js";
import { judgeResult, needsRecording, type Pair, scoresFacts } from "./judge-result.js";
import { matchEntries, measureTheSame } from "./match.js";
import { describeMeasured, type Measured, measuredIn } from "./measured.js";

/** A verdict in the comment's words, from the worst. The first two are a `fail`, and the next two `inconclusive`. */
const OUTCOMES = ["worse", "needs recording", "not yet known", "not comparable", "no worse"] as const;
type Outcome = (typeof OUTCOMES)[number];

type Identity = Pick<Entry, "scenario" | "test" | "model" | "evidence">;

/** One result of the new report, judged against the old one. */
export interface GatedResult extends Identity, Judgement, Pick<Entry, "rerecord"> {
  outcome: Outcome;
  status: "unchanged" | "changed" | "added";
  /** The test's own verdicts. */
  before: string | null;
  after: string;
  change: Change | null;
  /** `change` may hold text from a user's logs, which the comment must leave out. */
  quotesLogs: boolean;
}

/** What `foldcheck compare --json` prints. */
export interface Gate extends Judgement {
  version: 1;
  outcome: Outcome;
  measured: Measured;
  results: GatedResult[];
  /** Results of the old report that the new one lacks. */
  removed: Identity[];
  /** The largest rise in any result's cost, as a share. Null when none rose. */
  costRise: number | null;
}

export interface GateOptions extends Pick<CompareOptions, "margin" | "critical" | "maxCostRise"> {
  /** A removed test leaves the answer open, where it would fail the gate. */
  allowRemoved?: boolean;
  /** Reasons and examples may hold text from a user's logs. */
  quoteLogs?: boolean;
}

const REMOVED_NAMED = 5;

/** Programs read these words in the JSON, so they stay as they were released. */
function verdictInJson({ verdict, expected, baseline }: Entry): string {
  if (baseline) return "baseline";
  return expected && verdict !== "pass" ? `${verdict} (expected)` : verdict;
}

function identityOf({ scenario, test, model, evidence }: Entry): Identity {
  return { scenario, test, model, evidence };
}

function outcomeOf({ verdict }: Judgement, pair: Pair): Outcome {
  if (verdict === "pass") return "no worse";
  if (verdict === "inconclusive") return pair.change?.unpaired ? "not comparable" : "not yet known";
  return needsRecording(pair) ? "needs recording" : "worse";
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
): Omit<Gate, "version" | "measured" | "results" | "removed"> {
  const count = (is: (result: GatedResult) => boolean): number => results.filter(is).length;
  const counts = Object.entries({
    ...Object.fromEntries(
      OUTCOMES.slice(0, -1).map((outcome) => [outcome, count((result) => result.outcome === outcome)]),
    ),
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
  const removal = judgeRemoved(
    removed,
    unrelated || removed.every(isAmbiguous) || allowRemoved ? "inconclusive" : "fail",
  );
  const judged = allOf(
    { verdict, reason: `Results: ${counts.join(", ") || "none"}.${cost}` },
    unrelated
      ? { verdict: "inconclusive", reason: "The reports have no test in common, so nothing can be paired." }
      : undefined,
    removal,
  );
  const outcomes = results.map(({ outcome }) => outcome);
  if (unrelated) outcomes.push("not comparable");
  else if (removal) outcomes.push(removal.verdict === "fail" ? "worse" : "not yet known");
  return { ...judged, outcome: OUTCOMES.find((outcome) => outcomes.includes(outcome)) ?? "no worse", costRise };
}

function isSameTest(one: Entry, other: Entry): boolean {
  const keyOf = (entry: Entry): string =>
    JSON.stringify([entry.file, entry.test, entry.scenario, hasResult(entry) && entry.compactor]);
  return keyOf(one) === keyOf(other);
}

/** Judges a new report against an old one. A replay of the same recording is unchanged, never a new sample. */
export function gateReports(oldReport: Report, newReport: Report, options: GateOptions = {}): Gate {
  const { allowRemoved, quoteLogs, ...limits } = options;
  // The first releases masked nothing. Both reports are masked alike, so that a mask is no change.
  const [old = [], current = []] = withoutSecrets([oldReport, newReport]).map((report) =>
    inStableOrder(report).results.map((entry) => (quoteLogs ? entry : withoutLogReason(entry))),
  );
  const checked = checkCompareOptions(limits, [...old, ...current].filter(hasResult));
  if (
    checked.critical.length > 0 &&
    ![...old, ...current].some((entry) => hasResult(entry) && armsOf(entry).length > 0)
  )
    throw new InputError("--critical names a kind of fact, and no result in these reports scores facts.");
  const matches = matchEntries(old, current);
  const pairs = current.map((after) => {
    const before = matches.get(after);
    const same = before !== undefined && measureTheSame(before, after);
    // A run that broke has only part of its figures.
    const differs = before && !same && after.verdict !== "error";
    const measured = differs && hasResult(before) && hasResult(after) ? ([before, after] as const) : undefined;
    return { before, after, same, measured, rivals: measured && rivalsOf(...measured) };
  });
  const tested = pairs.flatMap(({ rivals }) => rivals ?? []);
  const comparisons = compareAll(tested, checked);
  const changes = pairs.map(({ measured, rivals, ...pair }) => ({
    ...pair,
    change: measured ? changeOf(...measured, (rivals && comparisons[tested.indexOf(rivals)]) ?? null) : null,
  }));
  const scored = changes.filter(({ before, after }) => before && scoresFacts(after));
  const results = changes.map((pair): GatedResult => {
    const { before, after, same, change } = pair;
    const isCostOnly = after.evidence === "simulated" && scored.some((real) => isSameTest(real.after, after));
    const judged = allOf(judgeResult(pair, isCostOnly), judgeCost(change?.costRise, limits.maxCostRise));
    const status = same && before?.verdict === after.verdict ? "unchanged" : "changed";
    return {
      ...identityOf(after),
      ...judged,
      outcome: outcomeOf(judged, pair),
      status: before ? status : "added",
      before: before ? verdictInJson(before) : null,
      after: verdictInJson(after),
      change,
      quotesLogs: !quoteLogs && [before ?? after, after].some(quotesLogs),
      rerecord: after.rerecord,
    };
  });
  const matched = new Set(matches.values());
  // A test that breaks at a missing recording never reaches its later results.
  const isUnreached = ({ file, test, model }: Entry): boolean =>
    current.some((entry) => entry.rerecord && entry.file === file && entry.test === test && entry.model === model);
  const removed = old.filter((entry) => !matched.has(entry) && !isUnreached(entry)).map(identityOf);
  const judged = overall(results, removed, allowRemoved);
  const reason = `${judged.reason}\n${describeMeasured(changes)}`;
  return { version: 1, ...judged, reason, measured: measuredIn(changes), results, removed };
}
