import { describeRise } from "../../compare/cost.js";
import type { Gate, GatedResult } from "../../compare/gate.js";
import { left, oneLine } from "../../text/format.js";
import { VERDICTS, type Verdict } from "../../verdict.js";
import { type Block, details, heading, paragraph, table } from "../blocks.js";
import { renderBlocks } from "../markdown.js";
import { changeBlocks, diffBlocks } from "./view.js";

/** GitHub refuses a comment of more than 65,536 characters. */
const COMMENT_BYTES = 65_000;
const WORDS: Record<Verdict, string> = {
  pass: "no worse",
  inconclusive: "not yet known",
  fail: "worse",
  error: "broken",
};

/** The table has this much of the comment to itself, however long the rest. */
const TABLE_BYTES = 40_000;
const NAME_LENGTH = 120;

function rowOf({ status, verdict, scenario, test, model, evidence, before, after, reason }: GatedResult): string[] {
  const change = status === "added" && verdict === "pass" ? "new" : WORDS[verdict];
  const own = before === null || before === after ? after : `${before} → ${after}`;
  return [change, scenario, oneLine(test, NAME_LENGTH), model, evidence, own, oneLine(reason, 300)];
}

/** As many rows as fit, and a count of the others. */
function changesTable(rows: readonly string[][]): Block[] {
  const columns = left("Change", "Scenario", "Test", "Model", "Evidence", "Test's verdict", "Why");
  const first = (count: number): Block[] => table("What changed", columns, rows.slice(0, count));
  let shown = rows.length;
  while (Buffer.byteLength(renderBlocks(first(shown))) > TABLE_BYTES) shown = Math.floor(shown * 0.8);
  const rest = `And ${rows.length - shown} more, none worse than these. The option --json gives them all.`;
  return [...first(shown), ...(shown < rows.length ? [paragraph(rest)] : [])];
}

/** A pull-request comment: the answer, then what changed, the worst first. */
export function renderComment({ verdict, reason, results, removed, costRise }: Gate): string {
  const notable = results
    .filter((result) => result.status !== "unchanged" || result.verdict !== "pass")
    .sort((a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict));
  const rowsWith = (worse: boolean): string[][] =>
    notable.filter((one) => (one.verdict === "fail") === worse).map(rowOf);
  const missing = removed.map(({ scenario, test, model, evidence }) => [
    "removed",
    scenario,
    oneLine(test, NAME_LENGTH),
    model,
    evidence,
    "–",
    "Only the old report has it.",
  ]);
  const dearer = verdict === "pass" && costRise !== null ? `, but the cost ${describeRise(costRise)}` : "";
  const changes = notable.flatMap(({ change, ...result }) =>
    change ? [{ ...result, change, title: `${result.scenario}: ${result.test} · ${result.model}` }] : [],
  );
  return renderBlocks(
    [
      heading(2, `foldcheck: ${WORDS[verdict]}${dearer}`),
      ...reason.split("\n").map((line) => paragraph(line)),
      ...changesTable([...rowsWith(true), ...missing, ...rowsWith(false)]),
      ...changes.flatMap(({ title, evidence, change, verdict: own }) => {
        const blocks = changeBlocks({ ...change, summaries: [] });
        return evidence === "simulated" && own === "pass" ? [details(title, blocks)] : [heading(3, title), ...blocks];
      }),
      // Last, so that they take only the room that the tables leave.
      ...changes.flatMap(({ title, change }) => diffBlocks(change.summaries, changes.length > 1 ? ` · ${title}` : "")),
    ],
    COMMENT_BYTES,
  );
}
