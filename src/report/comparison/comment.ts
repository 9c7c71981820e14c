import type { Gate } from "../../compare/gate.js";
import { left, oneLine } from "../../text/format.js";
import { VERDICTS, type Verdict } from "../../verdict.js";
import { details, heading, list, paragraph, table } from "../blocks.js";
import { renderBlocks } from "../markdown.js";
import { changeBlocks } from "./view.js";

/** GitHub refuses a comment of more than 65,536 characters. */
const COMMENT_BYTES = 65_000;
const WORDS: Record<Verdict, string> = {
  pass: "no worse",
  inconclusive: "not yet known",
  fail: "worse",
  error: "broken",
};

/** A pull-request comment: the answer, then what changed, the worst first. */
export function renderComment({ verdict, reason, results, removed }: Gate): string {
  const notable = results
    .filter((result) => result.status !== "unchanged" || result.verdict !== "pass")
    .sort((a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict));
  const missing = removed.map(({ scenario, test, model, evidence }) => `${scenario}: ${test} · ${model} · ${evidence}`);
  return renderBlocks(
    [
      heading(2, `foldcheck: ${WORDS[verdict]}`),
      paragraph(reason),
      ...table(
        "What changed",
        left("Change", "Scenario", "Test", "Model", "Evidence", "Test's verdict", "Why"),
        notable.map((result) => [
          result.status === "added" && result.verdict === "pass" ? "new" : WORDS[result.verdict],
          result.scenario,
          result.test,
          result.model,
          result.evidence,
          result.before === null || result.before === result.after
            ? result.after
            : `${result.before} → ${result.after}`,
          oneLine(result.reason, 240),
        ]),
      ),
      ...notable.flatMap(({ scenario, test, model, evidence, change, verdict: own }) => {
        if (!change) return [];
        const title = `${scenario}: ${test} · ${model}`;
        const routine = evidence === "simulated" && own === "pass";
        return routine ? [details(title, changeBlocks(change))] : [heading(3, title), ...changeBlocks(change)];
      }),
      ...(missing.length > 0 ? [details("Only in the old report", list(missing))] : []),
    ],
    COMMENT_BYTES,
  );
}
