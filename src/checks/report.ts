import type { Judgement, Verdict } from "../verdict.js";
import type { CheckId } from "./list.js";

export interface CheckResult {
  id: CheckId;
  /** `accepted` is a failure that was declared as deliberate. `skipped` means that the check does not apply. */
  verdict: Verdict | "accepted" | "skipped";
  /** The first line says what was seen. After a failure, the rest gives the cure and the conversation. */
  detail: string;
}

export interface CheckReport {
  checks: CheckResult[];
  /** The logs whose cuts were tried, if any were. */
  transcripts?: string[];
  /** Present only if there are any. */
  warnings?: string[];
}

const WORST_FIRST = ["error", "fail", "inconclusive"] as const;

/** The worst verdict of a report, and the whole report as text. */
export function judgeChecks({ checks, transcripts = [], warnings = [] }: CheckReport): Judgement {
  const counts = new Map<string, number>();
  const entries = checks.map(({ id, verdict, detail }, index) => {
    counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
    const same = checks.slice(0, index).find((other) => other.detail === detail && verdict !== "skipped");
    const [seen, ...rest] = same ? [`As for ${same.id}.`] : detail.split("\n");
    const more = verdict === "accepted" ? [] : rest.map((line) => `    ${line}`);
    return [`${verdict.padEnd(12)} ${id.padEnd(16)} ${seen}`, ...more].join("\n");
  });
  const total = [...counts].map(([verdict, count]) => `${count} ${verdict}`).join(", ");
  return {
    verdict: WORST_FIRST.find((verdict) => counts.has(verdict)) ?? "pass",
    reason: [
      ...entries,
      "",
      ...transcripts.map((path) => `Tried on conversations from ${path} too.`),
      ...warnings.map((warning) => `Warning: ${warning}`),
      total,
    ].join("\n"),
  };
}
