import { inStableOrder } from "../results/order.js";
import { type Entry, isRed, type Report } from "../results/schema.js";
import { costLine, countsLine } from "../results/totals.js";
import type { Verdict } from "../verdict.js";
import { caveatLines, isKnownWeak, isUnsettled } from "./sections/findings.js";
import { type ScenarioSection, sectionsOf } from "./sections/sections.js";

/** All that a report says, worked out once for the terminal, the Markdown and the page. */
export interface Layout extends Pick<Report, "results" | "notes"> {
  /** Known weak spots do not keep a run from passing. */
  verdict: Verdict;
  headline: string;
  /** Failed folds and a control that could not answer. They stand beside the headline. */
  caveats: string[];
  counts: string;
  cost: string;
  sections: ScenarioSection[];
}

export const NONE_FAILED = "No test failed.";

function judgeRun(results: readonly Entry[]): Pick<Layout, "verdict" | "headline"> {
  const count = (is: (entry: Entry) => boolean): number => results.filter(is).length;
  const [red, unsettled, weak] = [count(isRed), count(isUnsettled), count(isKnownWeak)];
  const share = (part: number): string =>
    results.length === 1 ? "The result" : `${part} of the ${results.length} results`;
  if (red > 0) return { verdict: "fail", headline: `${share(red)} failed.` };
  const headline = [
    NONE_FAILED,
    unsettled > 0 && `${share(unsettled)} ${unsettled === 1 ? "is" : "are"} inconclusive.`,
    weak > 0 &&
      `${share(weak)} ${weak === 1 ? "is a known weak spot, which its test expects" : "are known weak spots, which their tests expect"}.`,
  ];
  return { verdict: unsettled > 0 ? "inconclusive" : "pass", headline: headline.filter(Boolean).join(" ") };
}

export function layoutOf(report: Report): Layout {
  const { results, notes } = inStableOrder(report);
  return {
    results,
    notes,
    ...judgeRun(results.filter(({ baseline }) => !baseline)),
    caveats: caveatLines(results),
    counts: `${countsLine(results)}.`,
    cost: costLine(report),
    sections: sectionsOf(results),
  };
}
