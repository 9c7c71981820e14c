import type { Spending } from "../models/ledger.js";
import type { Evidence } from "../models/model.js";
import { sum } from "../stats/sum.js";
import { formatUsd, plural } from "../text/format.js";
import type { Entry, Report } from "./schema.js";

export function verdictLabel({
  verdict,
  expected,
  baseline,
}: Pick<Entry, "verdict" | "expected" | "baseline">): string {
  if (baseline) return "baseline";
  return expected && verdict !== "pass" ? "known weak spot" : verdict;
}

/** Counts the results under the labels that they carry everywhere else. */
export function countsLine(entries: readonly Entry[]): string {
  const count = (label: string): number => entries.filter((entry) => verdictLabel(entry) === label).length;
  const others: [label: string, one: string, many?: string][] = [
    ["known weak spot", "known weak spot"],
    ["inconclusive", "inconclusive", "inconclusive"],
    ["fail", "failure"],
    ["error", "error"],
    ["baseline", "baseline"],
  ];
  return [
    plural(count("pass"), "pass", "passes"),
    ...others.flatMap(([label, one, many]) => (count(label) > 0 ? plural(count(label), one, many) : [])),
  ].join(", ");
}

export function evidenceLabel({ evidence, resumedCalls, keptCalls }: Entry): string {
  if (keptCalls && evidence === "live") return "live, partly recorded";
  if (!resumedCalls || evidence === "simulated") return evidence;
  return evidence === "live" ? "live, partly resumed" : "recorded, resumed";
}

type Bill = Pick<Spending, "calls" | "costUsd" | "unpricedCalls">;

function billOf(entries: readonly Entry[]): Bill {
  const spends = entries.flatMap(({ spend }) => spend ?? []);
  const calls = (priced: boolean): number =>
    sum(spends.filter(({ costUsd }) => (costUsd !== null) === priced).map((spend) => spend.calls));
  return { calls: calls(true), unpricedCalls: calls(false), costUsd: sum(spends.map(({ costUsd }) => costUsd ?? 0)) };
}

function describeBill({ calls, costUsd, unpricedCalls }: Bill): string {
  return [
    calls > 0 && `${formatUsd(costUsd)} for ${plural(calls, "live call")}`,
    unpricedCalls > 0 && `an unknown amount for ${plural(unpricedCalls, "live call")} without prices`,
  ]
    .filter(Boolean)
    .join(" plus ");
}

/** What lies between the ledger, the results and the budget. */
function differences({ costUsd, earlierUsd, lostReplies, allowanceUsd }: Spending, inResults: number): string[] {
  const allowance = allowanceUsd > 0 ? `, so the budget counts up to ${formatUsd(allowanceUsd)} more` : "";
  return [
    earlierUsd > 0 && `Of that, ${formatUsd(earlierUsd)} was spent before this resume.`,
    costUsd - inResults > 1e-8 &&
      `The results account for ${formatUsd(inResults)}, and ${formatUsd(costUsd - inResults)} went on checking that each model answers, and on trials that are in no result.`,
    lostReplies > 0 &&
      `${plural(lostReplies, "reply", "replies")} never came whole and may have been billed${allowance}.`,
  ].filter((sentence) => sentence !== false);
}

/** Only live calls cost money, so the three kinds of evidence are never added up. */
export function costLine({ results, spending }: Pick<Report, "results" | "spending">): string {
  const paidFor = ({ evidence, resumedCalls }: Entry): Evidence =>
    resumedCalls && evidence === "recorded" ? "live" : evidence;
  const bill = (evidence: Evidence): Bill => billOf(results.filter((entry) => paidFor(entry) === evidence));
  const notSpent = (["recorded", "simulated"] as const).flatMap((evidence) => {
    const { calls, costUsd, unpricedCalls } = bill(evidence);
    const which = `${plural(calls, `${evidence} call`)}${unpricedCalls > 0 ? " with known prices" : ""}`;
    return calls > 0 ? `Made live, the ${which} would cost ${formatUsd(costUsd)}.` : [];
  });
  const spent = describeBill(spending ?? bill("live"));
  return [
    spent ? `Spent: ${spent}.` : "This run made no live calls, so it cost nothing.",
    ...(spending ? differences(spending, bill("live").costUsd) : []),
    ...notSpent,
  ].join(" ");
}
