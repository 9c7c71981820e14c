import { inStableOrder } from "../results/order.js";
import { type Entry, isRed, type Report } from "../results/schema.js";
import { costLine, countsLine } from "../results/totals.js";
import { plural } from "../text/format.js";
import type { Verdict } from "../verdict.js";
import { caveatLines, isUnsettled } from "./sections/findings.js";
import { type ScenarioSection, sectionsOf } from "./sections/sections.js";

/** All that a report says, worked out once for the terminal, the Markdown and the page. */
export interface Layout extends Pick<Report, "results" | "notes"> {
  /** Null when all is as declared, though not all passed. */
  verdict: Verdict | null;
  headline: string;
  /** Failed folds and a control that could not answer. They stand beside the headline. */
  caveats: string[];
  counts: string;
  cost: string;
  sections: ScenarioSection[];
}

function judgeRun(results: readonly Entry[]): Pick<Layout, "verdict" | "headline"> {
  const count = (is: (entry: Entry) => boolean): number => results.filter(is).length;
  const [red, unsettled, passed] = [count(isRed), count(isUnsettled), count(({ verdict }) => verdict === "pass")];
  const all = plural(results.length, "result");
  if (red > 0) return { verdict: "fail", headline: `Failed: ${red} of ${all} failed or broke.` };
  if (unsettled > 0)
    return { verdict: "inconclusive", headline: `Not settled: no verdict for ${unsettled} of ${all}.` };
  if (passed === results.length) return { verdict: "pass", headline: `Passed: ${passed} of ${all}.` };
  const headline = `As expected: ${passed} of ${all} passed, and ${results.length - passed} did not, as declared.`;
  return { verdict: null, headline };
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
