import { changeOf, rivalsOf } from "../../compare/change.js";
import { compareSurvival } from "../../compare/compare.js";
import { distinct, groupBy } from "../../group.js";
import { type Entry, hasResult, isRed } from "../../results/schema.js";
import { capitalise } from "../../text/format.js";
import { type Block, heading, note, paragraph } from "../blocks.js";
import { changeBlocks, comparisonBlocks } from "../comparison/view.js";
import { type Finding, findingsOf } from "./findings.js";
import { resultBlocks } from "./results.js";

const MOST_FINDINGS = 3;

/** All that the report says about one scenario, verdicts aside. */
export interface ScenarioSection {
  scenario: string;
  title: string;
  entries: Entry[];
  /** The results that speak for the scenario: those of real models, or else the first simulated one. */
  findings: Finding[];
  blocks: Block[];
}

/** Each note once, with the models that it is about unless it is about all of them. */
function notesOf(entries: readonly Entry[]): Block[] {
  const models = distinct(entries.map(({ model }) => model));
  const said = entries.flatMap((entry) => {
    const { recording, model } = entry;
    const setup = recording?.setup ? ` Set-up: ${recording.setup}` : "";
    const origin = recording
      ? [`Recorded from ${recording.server} on ${recording.recordedAt.slice(0, 10)}.${setup}`]
      : [];
    return [...origin, ...(hasResult(entry) ? entry.notes : [])].map((text) => ({ text, model }));
  });
  return [...groupBy(said, ({ text }) => text)].map(([text, group]) => {
    const about = distinct(group.map(({ model }) => model));
    return note(about.length === models.length ? text : `${about.join(", ")}: ${text}`);
  });
}

function againstFixture(entry: Entry): Block[] {
  const { previous } = entry;
  if (!hasResult(entry) || previous?.scenario !== entry.scenario) return [];
  const rivals = rivalsOf(previous, entry);
  const change = changeOf(previous, entry, rivals ? compareSurvival(rivals.candidate, rivals.baseline) : null);
  return [heading(3, `Against the recording: ${entry.test} · ${entry.model}`), ...changeBlocks(change)];
}

function comparisonsOf({ comparisons = [], test, model }: Entry): Block[] {
  return comparisons.flatMap((comparison) => [
    heading(3, `Comparison: ${test} · ${model}`),
    ...comparisonBlocks(comparison),
  ]);
}

/** A test that broke before it had a result counts among those that did not pass. */
function passCount(all: readonly Entry[]): Block[] {
  const entries = all.filter(({ baseline }) => !baseline);
  const passed = (some: readonly Entry[]): string =>
    `${some.filter(({ verdict }) => verdict === "pass").length} of ${some.length}`;
  const byEvidence = [...groupBy(entries, ({ evidence }) => evidence)].map(
    ([name, some]) => `${name}: ${passed(some)}`,
  );
  return entries.length > 1 ? [paragraph(`${passed(entries)} passed (${byEvidence.join(", ")}).`)] : [];
}

/** Another model's result of the same test adds a finding only if its verdict differs. */
function leadingFindings(entries: readonly Entry[]): Finding[] {
  const weighty = findingsOf(entries).filter(
    ({ entry }, index) => index === 0 || isRed(entry) || (hasResult(entry) && entry.evidence !== "simulated"),
  );
  const kinds = groupBy(weighty, ({ entry, verdict }) =>
    JSON.stringify([entry.test, hasResult(entry) && entry.compactor, verdict]),
  );
  return [...kinds.values()].slice(0, MOST_FINDINGS).map(([first]) => first);
}

export function sectionsOf(all: readonly Entry[]): ScenarioSection[] {
  return [...groupBy(all, ({ scenario }) => scenario)].map(([scenario, entries]) => {
    const results = entries.filter(hasResult);
    const question = results.find(({ presentation }) => presentation.question)?.presentation.question;
    return {
      scenario,
      title: question ? `${capitalise(question)} (${scenario})` : scenario,
      entries,
      findings: leadingFindings(entries),
      blocks: [
        ...resultBlocks(results),
        ...passCount(entries),
        ...notesOf(entries),
        ...entries.flatMap(comparisonsOf),
        ...entries.flatMap(againstFixture),
      ],
    };
  });
}
