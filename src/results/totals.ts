import type { Evidence } from "../models/model.js";
import { sum } from "../stats/sum.js";
import { formatUsd, plural } from "../text/format.js";
import type { Entry } from "./schema.js";

export function verdictLabel({ verdict, expected }: Pick<Entry, "verdict" | "expected">): string {
  return expected && verdict !== "pass" ? `${verdict} (expected)` : verdict;
}

export function countsLine(entries: readonly Entry[]): string {
  const count = (verdict: Entry["verdict"]): number => entries.filter((entry) => entry.verdict === verdict).length;
  const expected = entries.filter((entry) => entry.verdict === "fail" && entry.expected).length;
  return [
    plural(count("pass"), "pass", "passes"),
    plural(expected, "expected failure"),
    `${count("inconclusive")} inconclusive`,
    plural(count("fail") - expected, "failure"),
    plural(count("error"), "error"),
  ].join(", ");
}

function billOf(entries: readonly Entry[], evidence: Evidence): string | undefined {
  const spends = entries.flatMap((entry) => (entry.evidence === evidence && entry.spend?.calls ? [entry.spend] : []));
  const calls = (priced: boolean): number =>
    sum(spends.filter(({ costUsd }) => (costUsd !== null) === priced).map((spend) => spend.calls));
  const known = formatUsd(sum(spends.map(({ costUsd }) => costUsd ?? 0)));
  // A live test that broke may have paid for calls that no result counts.
  const broken = entries.filter((entry) => entry.evidence === evidence && !entry.spend && entry.verdict === "error");
  const parts = [
    calls(true) > 0 && `${known} for ${plural(calls(true), `${evidence} call`)}`,
    calls(false) > 0 && `an unknown amount for ${plural(calls(false), `${evidence} call`)} without prices`,
    evidence === "live" && broken.length > 0 && `an unknown amount in ${plural(broken.length, "test")} that broke`,
  ].filter(Boolean);
  return parts.length > 0 ? parts.join(" plus ") : undefined;
}

/** Only live calls cost money, so the three kinds of evidence are never added up. */
export function costLine(entries: readonly Entry[]): string {
  const spent = `Spent: ${billOf(entries, "live") ?? "$0, no live calls"}.`;
  const notSpent = [billOf(entries, "recorded"), billOf(entries, "simulated")].filter(Boolean);
  return notSpent.length > 0 ? `${spent} Not spent in this run: ${notSpent.join("; ")}.` : spent;
}
