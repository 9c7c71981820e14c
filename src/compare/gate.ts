import { inStableOrder } from "../results/order.js";
import { type Entry, hasResult, isRed, type Report } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { formatPercent, plural } from "../text/format.js";
import { type Judgement, VERDICTS, worstOf } from "../verdict.js";
import { type Change, changeOf, rivalsOf } from "./change.js";
import { compareAll } from "./compare.js";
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
}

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

function costRemark(results: readonly GatedResult[]): string {
  const rises = results
    .flatMap(({ change }) => (change && !change.unpaired ? change.figures : []))
    .flatMap(({ before, after }) =>
      after?.unit === "usd" && after.value && before?.value ? [after.value / before.value - 1] : [],
    )
    .filter((rise) => rise >= 0.001);
  if (rises.length === 0) return "";
  return ` ${plural(rises.length, "cost")} rose, by up to ${formatPercent(Math.max(...rises))}; cost is not gated.`;
}

function overall(results: readonly GatedResult[], removed: number): Judgement {
  const { verdict } = worstOf({ verdict: "pass", reason: "" }, ...results);
  const count = (is: (result: GatedResult) => boolean): number => results.filter(is).length;
  if (verdict !== "fail" && results.every(({ status }) => status === "added"))
    return { verdict: "inconclusive", reason: "The reports have no test in common, so nothing can be paired." };
  const counts = [
    `${count((result) => result.verdict === "fail")} worse`,
    `${count((result) => result.verdict === "inconclusive")} not yet known`,
    `${count((result) => result.verdict === "pass" && result.status === "changed")} changed and no worse`,
    `${count((result) => result.verdict === "pass" && result.status === "unchanged")} unchanged`,
    `${count((result) => result.verdict === "pass" && result.status === "added")} new`,
    `${removed} only in the old report`,
  ].filter((text) => !text.startsWith("0 "));
  return { verdict, reason: `Results: ${counts.join(", ")}.${costRemark(results)}` };
}

/** Judges a new report against an old one. A replay of the same recording is unchanged, never a new sample. */
export function gateReports(oldReport: Report, newReport: Report, margin: number): Gate {
  const [old, current] = [inStableOrder(oldReport).results, inStableOrder(newReport).results];
  const matches = matchEntries(old, current);
  const pairs = current.map((after) => {
    const before = matches.get(after);
    const same = before !== undefined && measureTheSame(before, after);
    const measured = before && !same && hasResult(before) && hasResult(after) ? ([before, after] as const) : undefined;
    return { before, after, same, measured, rivals: measured && rivalsOf(...measured) };
  });
  const tested = pairs.flatMap(({ rivals }) => rivals ?? []);
  const comparisons = compareAll(tested, { margin });
  const results = pairs.map(({ before, after, same, measured, rivals }): GatedResult => {
    const change = measured ? changeOf(...measured, (rivals && comparisons[tested.indexOf(rivals)]) ?? null) : null;
    const status = same && before?.verdict === after.verdict ? "unchanged" : "changed";
    return {
      ...identityOf(after),
      ...judge(before, after, change),
      status: before ? status : "added",
      before: before ? verdictLabel(before) : null,
      after: verdictLabel(after),
      change,
    };
  });
  const matched = new Set(matches.values());
  const removed = old.filter((entry) => !matched.has(entry)).map(identityOf);
  return { version: 1, ...overall(results, removed.length), results, removed };
}
