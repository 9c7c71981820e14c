import { changeOf, rivalsOf } from "../../compare/change.js";
import { compareSurvival } from "../../compare/compare.js";
import { distinct, groupBy } from "../../group.js";
import { type Entry, entriesOf, hasResult } from "../../results/schema.js";
import { type Block, heading, note } from "../../scenarios/blocks.js";
import { changeBlocks, comparisonBlocks } from "../comparison/view.js";
import { coldRestartBlocks } from "./cold-restart.js";
import { comprehensionBlocks } from "./comprehension.js";
import { foldCostBlocks } from "./fold-cost.js";
import { inContextCacheBlocks } from "./in-context-cache.js";
import { probeSurvivalBlocks } from "./probe-survival.js";
import { strategiesBlocks } from "./strategies.js";

interface View {
  question: string;
  blocksOf(entries: readonly Entry[]): Block[];
}

const VIEWS = new Map<string, View>(
  Object.entries({
    "probe-survival": {
      question: "which facts survive the folds?",
      blocksOf: (entries) => probeSurvivalBlocks(entriesOf(entries, "probe-survival")),
    },
    strategies: {
      question: "which way of summarising suits this transcript?",
      blocksOf: (entries) => strategiesBlocks(entriesOf(entries, "strategies")),
    },
    comprehension: {
      question: "does the agent re-read what was pruned, or invent it?",
      blocksOf: (entries) => comprehensionBlocks(entriesOf(entries, "comprehension")),
    },
    "fold-cost": {
      question: "what does each fold cost, and can it get stuck?",
      blocksOf: (entries) => foldCostBlocks(entriesOf(entries, "fold-cost")),
    },
    "cold-restart": {
      question: "does pruning make a cold resume cheaper?",
      blocksOf: (entries) => coldRestartBlocks(entriesOf(entries, "cold-restart")),
    },
    "in-context-cache": {
      question: "does the compaction request read the cache?",
      blocksOf: (entries) => inContextCacheBlocks(entriesOf(entries, "in-context-cache"), entries),
    },
  } satisfies Record<string, View>),
);

/** All that the report says about one scenario, verdicts aside. */
export interface Section {
  scenario: string;
  title: string;
  entries: Entry[];
  blocks: Block[];
}

/** Each note once, with the models that it is about unless it is about all of them. */
function notesOf(entries: readonly Entry[]): Block[] {
  const models = distinct(entries.map(({ model }) => model));
  const said = entries.flatMap((entry) => {
    const { recording, model } = entry;
    const origin = recording ? [`Recorded from ${recording.server} on ${recording.recordedAt.slice(0, 10)}.`] : [];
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

export function sectionsOf(all: readonly Entry[]): Section[] {
  return [...groupBy(all, ({ scenario }) => scenario)].map(([scenario, entries]) => {
    const view = VIEWS.get(scenario);
    return {
      scenario,
      title: view ? `${scenario}: ${view.question}` : scenario,
      entries,
      blocks: [
        ...(view && entries.some(hasResult) ? view.blocksOf(entries) : []),
        ...notesOf(entries),
        ...entries.flatMap(comparisonsOf),
        ...entries.flatMap(againstFixture),
      ],
    };
  });
}
