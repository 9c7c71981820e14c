import type { Change } from "../../compare/change.js";
import { gainOf } from "../../compare/compare.js";
import { describeRise, NOISE } from "../../compare/cost.js";
import { changedLines, type Example } from "../../compare/examples.js";
import type { Gate, GatedResult } from "../../compare/gate.js";
import { distinct } from "../../group.js";
import { EVIDENCE } from "../../models/model.js";
import { left, oneLine, plural, right } from "../../text/format.js";
import { VERDICTS } from "../../verdict.js";
import { type Block, heading, list, paragraph, table } from "../blocks.js";
import { renderBlocks } from "../markdown.js";
import { figureLabel, figureText, formatShift } from "./view.js";

// These keep a comment to 60 lines, whatever the reports hold.
const MOST_RESULTS = 4;
const MOST_FIGURES = 10;
const MOST_EXAMPLES = 3;
const NAME_LENGTH = 80;
const REASON_LENGTH = 600;
const QUOTE_LENGTH = 240;

function headlineOf({ verdict, outcome, costRise, measured, results }: Gate): string {
  if (outcome === "not comparable") return "not yet known, because the runs are not comparable";
  if (verdict !== "pass") return outcome;
  const gains = results.flatMap(({ change }) => (change?.survival && gainOf(change.survival) ? change.survival : []));
  const gained = distinct(gains.map(({ tasks }) => `, and more ${tasks ? "tasks are finished" : "facts are kept"}`));
  const caveats = [
    costRise !== null && `the cost ${describeRise(costRise)}`,
    measured.facts === 0 && "facts were not measured",
  ].filter(Boolean);
  return `${outcome}${gained.join("")}${caveats.length > 0 ? `, but ${caveats.join(" and ")}` : ""}`;
}

function nameOf({ test, model, evidence }: GatedResult): string {
  return `${oneLine(test, NAME_LENGTH)} (${oneLine(model, NAME_LENGTH)}, ${evidence})`;
}

function resultList(results: readonly GatedResult[]): Block[] {
  const items = results.slice(0, MOST_RESULTS).map((result) => {
    const outcome = result.status === "added" && result.verdict === "pass" ? "new" : result.outcome;
    return `${nameOf(result)}: ${outcome}. ${oneLine(result.reason, REASON_LENGTH)}`;
  });
  const more = `And ${results.length - items.length} more, none worse than these. The option --json gives them all.`;
  return list(results.length > items.length ? [...items, more] : items);
}

function hasMoved({ before, after }: Change["figures"][number]): boolean {
  const isNoise = before?.value && after?.value && !after.rate && Math.abs(after.value / before.value - 1) < NOISE;
  return !isNoise && figureText(before) !== figureText(after);
}

/** Where not all fit, rates and whole bills go before their parts. */
function figureTable(results: readonly GatedResult[]): Block[] {
  const changed = results.flatMap((result) =>
    (result.change && !result.change.unpaired ? result.change.figures : [])
      .filter(hasMoved)
      .map((figure) => ({ result, ...figure })),
  );
  const weight = ({ after }: Change["figures"][number]): number => Number(Boolean(after?.rate || after?.bill));
  const chosen = new Set(changed.toSorted((a, b) => weight(b) - weight(a)).slice(0, MOST_FIGURES));
  const shown = changed.filter((figure) => chosen.has(figure));
  const sources = distinct(shown.map(({ result }) => result));
  const [only] = sources.length === 1 ? sources : [];
  const count = shown.length < changed.length ? `${shown.length} of the ${changed.length} figures` : "The figures";
  return table(
    `${count} that changed${only ? ` in ${nameOf(only)}` : ""}`,
    [...left(...(only ? [] : ["Test"]), "Figure"), ...right("Before", "After", "Change")],
    shown.map(({ result, before, after }, row) => [
      ...(only ? [] : [shown[row - 1]?.result === result ? "" : nameOf(result)]),
      oneLine(figureLabel(before, after), NAME_LENGTH),
      figureText(before),
      figureText(after),
      formatShift(before, after),
    ]),
  );
}

function quoted(text: string): string {
  return `"${oneLine(text, QUOTE_LENGTH)}"`;
}

function describeExample({ class: name, question, wanted, answer, task }: Example): string {
  const asked = `Example (${oneLine(name, NAME_LENGTH)}): ${quoted(question)}`;
  if (task)
    return `${asked} The right action is ${quoted(wanted ?? "")}, and the agent's steps are now ${quoted(answer ?? "")}.`;
  if (answer === null) return `${asked} It was before the change, and is not now.`;
  return wanted === null
    ? `${asked} The conversation never said, and the model now answers ${quoted(answer)}.`
    : `${asked} The answer is ${quoted(wanted)}, and the model now says ${quoted(answer)}.`;
}

/** A result's lost facts, or else its changed summaries. A simulated summary is no model's, and shows nothing. */
function examplesIn({ change, evidence }: GatedResult): { text: string; lines: string[] }[] {
  if (!change) return [];
  if (change.examples.length > 0)
    return change.examples.map((one) => ({ text: describeExample(one), lines: one.lines }));
  return (evidence === "simulated" ? [] : change.summaries).map(({ label, diff }) => ({
    text: `The summary changed in ${oneLine(label, NAME_LENGTH)}:`,
    lines: changedLines(diff),
  }));
}

function exampleBlocks(results: readonly GatedResult[]): Block[] {
  const examples = results.flatMap((result) => (result.quotesLogs ? [] : examplesIn(result))).slice(0, MOST_EXAMPLES);
  const withheld = results.some((result) => result.quotesLogs && examplesIn(result).length > 0);
  const note =
    "Examples that would quote your logs are left out. The run's report has them, and --quote-logs shows them here.";
  return [
    ...examples.flatMap(({ text, lines }): Block[] => {
      const diff = lines.map((line) => oneLine(line, QUOTE_LENGTH)).join("\n");
      return [paragraph(text), ...(diff ? [{ type: "code", language: "diff", text: diff } as const] : [])];
    }),
    ...(withheld ? [paragraph(note)] : []),
  ];
}

function recordingBlocks(results: readonly GatedResult[]): Block[] {
  const commands = distinct(results.flatMap(({ rerecord }) => rerecord ?? []));
  if (commands.length === 0) return [];
  const shown = commands.slice(0, MOST_EXAMPLES).map((command) => oneLine(command));
  const which =
    shown.length < commands.length
      ? ` These commands are for ${shown.length} of the ${plural(commands.length, "test")}.`
      : "";
  return [
    paragraph(
      `If the change is meant, record again, and commit fixtures/ and __snapshots__/. Without a key, ask a maintainer to.${which}`,
    ),
    { type: "code", language: "text", text: shown.join("\n") },
  ];
}

/** A pull-request comment: the answer, the results behind it, the figures that changed and three examples. */
export function renderComment(gate: Gate): string {
  const rank = ({ verdict, outcome }: GatedResult): number => VERDICTS.indexOf(verdict) + Number(outcome === "worse");
  const notable = gate.results
    .filter((result) => result.status !== "unchanged" || result.verdict !== "pass")
    .sort((a, b) => rank(b) - rank(a) || EVIDENCE.indexOf(a.evidence) - EVIDENCE.indexOf(b.evidence));
  return renderBlocks([
    heading(2, `foldcheck: ${headlineOf(gate)}`),
    paragraph(gate.reason),
    ...resultList(notable),
    ...figureTable(notable),
    ...(gate.outcome === "needs recording" ? recordingBlocks(notable) : exampleBlocks(notable)),
  ]);
}
