import { distinct, groupBy } from "../group.js";
import { ARM_COLUMN, armCell } from "../presentation/arm-words.js";
import { meanBill } from "../presentation/bill-view.js";
import { costMeasure } from "../presentation/fold-figures.js";
import { foldsOf, perTrial } from "../presentation/fold-tables.js";
import { describeShortfall, fellShort } from "../presentation/judge-folds.js";
import type { ScoredArm } from "../presentation/presentation.js";
import { describeRecovery } from "../presentation/recovery-view.js";
import { describeHarms, scoresTasks } from "../presentation/task-words.js";
import { failedFoldsOf } from "../presentation/view.js";
import { atLastFold, inRetention, isScored, retentionOf } from "../probes/outcome.js";
import { type Entry, hasResult, isRed, type ScenarioEntry } from "../results/schema.js";
import { evidenceLabel, verdictLabel } from "../results/totals.js";
import { type Count, countOf, formatCount, formatRange, type Rate } from "../stats/rate.js";
import {
  type Column,
  capitalise,
  FORMATS,
  formatTokens,
  formatUsd,
  listed,
  oneLine,
  type Table,
} from "../text/format.js";
import { compactorOf } from "./sections/entry-table.js";
import { describeCaveats, describeGains, findingsOf, isKnownWeak } from "./sections/findings.js";

/** One answer to a scenario's question. */
export interface Answer {
  /** "truncate on sim/openai, simulated". */
  source: string;
  table?: Table;
  sentences: string[];
}

/** One compactor's line in a table of several. */
interface Row {
  entry: ScenarioEntry;
  arm: ScoredArm;
  name: string;
  kept: Rate;
  failedFolds: Count;
}

type FilledColumn = Column & { cell(row: Row): string };

const TEST_NAME_LENGTH = 40;
const FAILURE_LENGTH = 200;

/** The test's name is added where two tests try the same compactor on one model. */
function nameOf(entry: ScenarioEntry, peers: readonly Entry[]): string {
  const name = compactorOf(entry);
  const twin = peers.some(
    (peer) => hasResult(peer) && peer.test !== entry.test && peer.model === entry.model && compactorOf(peer) === name,
  );
  return twin ? `${name} (test "${oneLine(entry.test, TEST_NAME_LENGTH)}")` : name;
}

function isSideBySide({ presentation }: ScenarioEntry): boolean {
  return presentation.survival?.sideBySide === true;
}

function rowsOf(entry: ScenarioEntry, peers: readonly Entry[]): Row[] {
  return (entry.presentation.survival?.arms ?? []).map((arm) => {
    const asked = atLastFold(arm.outcomes).filter(inRetention);
    return {
      entry,
      arm,
      name: isSideBySide(entry) ? arm.arm : nameOf(entry, peers),
      kept: retentionOf(asked),
      failedFolds: failedFoldsOf(foldsOf(arm)),
    };
  });
}

/** Compactors that ran once have the cost of that fold, and the others that of their whole conversation. */
function costColumn(rows: readonly Row[]): FilledColumn {
  if (rows.every(({ entry }) => isSideBySide(entry))) {
    const { title, unit, of } = costMeasure(rows.flatMap(({ arm }) => foldsOf(arm)));
    // A fold that failed is cheap only because it left the work undone.
    return {
      title,
      align: "right",
      cell: (row) => (row.failedFolds.hits > 0 ? "–" : FORMATS[unit](perTrial(row.arm, of))),
    };
  }
  const priced = rows.some(({ arm }) => meanBill(arm).usd !== null);
  const cell = ({ arm }: Row): string => {
    const { usd, tokens } = meanBill(arm);
    return tokens === null ? "–" : priced ? formatUsd(usd) : formatTokens(tokens);
  };
  return { title: priced ? "Total cost" : "Total tokens", align: "right", cell };
}

function tableOf(rows: readonly Row[]): Table {
  const tasks = scoresTasks(rows.map(({ arm }) => arm));
  const severalArms = distinct(rows.flatMap(({ entry, arm }) => (isSideBySide(entry) ? [] : arm.arm))).length > 1;
  const unlessZero = (count: Count): string => (count.hits > 0 ? formatCount(count) : "");
  const all: FilledColumn[] = [
    { title: "Compactor", cell: ({ name }) => name },
    { title: ARM_COLUMN, cell: ({ arm }) => (severalArms ? armCell(arm.arm) : "") },
    { title: tasks ? "Tasks finished" : "Facts kept", align: "right", cell: ({ kept }) => formatCount(kept) },
    { title: "95% range", align: "right", cell: ({ kept }) => formatRange(kept) },
    costColumn(rows),
    { title: "Failed compactions", align: "right", cell: ({ failedFolds }) => unlessZero(failedFolds) },
    { title: "Verdict", cell: ({ entry }) => (shareVerdict(rows) ? "" : verdictLabel(entry)) },
  ];
  const columns = all.filter(({ cell }) => rows.some((row) => cell(row) !== ""));
  return { columns, rows: rows.map((row) => columns.map(({ cell }) => cell(row))) };
}

function shareVerdict(rows: readonly Row[]): boolean {
  return distinct(rows.map(({ entry }) => verdictLabel(entry))).length === 1;
}

function describeStanding(entry: Entry, several = false): string[] {
  if (entry.baseline) return [several ? "These are baselines." : "This is the baseline."];
  if (isKnownWeak(entry))
    return [
      several
        ? "These results did not pass, and their tests expect that (known weak spots)."
        : "This result did not pass, and its test expects that (a known weak spot).",
    ];
  // What is inconclusive is listed with its reason after the answers.
  if (!isRed(entry)) return [];
  return [several ? "These results failed." : "This result failed."];
}

function remarksOn({ entry, arm, name }: Row): string[] {
  const last = atLastFold(arm.outcomes);
  const harms = scoresTasks([arm]) ? describeHarms(last).replace("; it", "The agent") : "";
  const recovery = scoresTasks([arm]) ? "" : describeRecovery(last).trim();
  const short = foldsOf(arm).find(fellShort);
  const failure = short && `One compaction ${oneLine(describeShortfall(short), FAILURE_LENGTH)}`.replace(/[.]?$/, ".");
  const remarks = [failure, harms && `${harms}.`, recovery, ...describeGains(entry)].filter(Boolean);
  return remarks.length > 0 ? [`${name}: ${remarks.join(" ")}`] : [];
}

function describeRanking([best, ...others]: readonly Row[]): string[] {
  const scored = others.filter(({ kept }) => kept.total > 0);
  if (!best || !scored.some(({ kept }) => kept.high >= best.kept.low)) return [];
  return ["Where two ranges overlap, this table does not show which compactor is better. More trials narrow them."];
}

/** A result of tasks has no caveat for those that it left out: its finding counts them, and the table replaces that. */
function describeLeftOut(rows: readonly Row[], entries: readonly ScenarioEntry[]): string[] {
  if (!scoresTasks(rows.map(({ arm }) => arm))) {
    const caveats = describeCaveats(entries, { folds: false });
    return caveats ? [`${capitalise(caveats)}. Those are left out.`] : [];
  }
  const count = countOf(
    rows.flatMap(({ arm }) => arm.outcomes),
    (outcome) => !isScored(outcome),
  );
  const why = "the agent failed them even with the full history, needed no history, or was cut off";
  return count.hits > 0 ? [`${formatCount(count)} tasks are left out, because ${why}.`] : [];
}

/** A compactor that always fell short keeps facts by leaving the work undone, so it ranks last. */
function neverFolded({ failedFolds }: Row): boolean {
  return failedFolds.total > 0 && failedFolds.hits === failedFolds.total;
}

function tableAnswer(entries: readonly [ScenarioEntry, ...ScenarioEntry[]]): Answer {
  const [first] = entries;
  const rows = entries
    .flatMap((entry) => rowsOf(entry, entries))
    .sort((a, b) => Number(neverFolded(a)) - Number(neverFolded(b)) || (b.kept.rate ?? -1) - (a.kept.rate ?? -1));
  return {
    source: `${first.model}, ${evidenceLabel(first)}`,
    table: tableOf(rows),
    sentences: [
      ...distinct(rows.flatMap(remarksOn)),
      ...describeLeftOut(rows, entries),
      [...describeRanking(rows), ...(shareVerdict(rows) ? describeStanding(first, entries.length > 1) : [])].join(" "),
    ].filter(Boolean),
  };
}

/** Models that gave the same answer share it. */
function sentenceAnswers(entries: readonly Entry[]): Answer[] {
  const said = findingsOf(entries).map(({ entry, text }) => ({
    model: entry.model,
    name: hasResult(entry) && !["all", "none"].includes(entry.compactor) ? `${nameOf(entry, entries)} on ` : "",
    evidence: evidenceLabel(entry),
    text: [!hasResult(entry) && entry.verdict === "pass" ? `Passed: ${text}` : text, ...describeStanding(entry)].join(
      " ",
    ),
  }));
  return [...groupBy(said, ({ model, ...rest }) => JSON.stringify(rest)).values()].map((group) => {
    const [{ name, evidence, text }] = group;
    return {
      source: `${name}${listed(distinct(group.map(({ model }) => model)))}, ${evidence}`,
      sentences: text.split("\n"),
    };
  });
}

function isTabulated(entry: Entry): entry is ScenarioEntry {
  return hasResult(entry) && entry.presentation.tabulated === true && entry.evidence !== "simulated";
}

/**
 * The answers of one scenario: a table for each model that several compactors ran on, and sentences for the rest.
 * A test that broke, or failed with no result, has no answer. It is listed among the failures.
 */
export function answersOf(all: readonly Entry[]): Answer[] {
  const entries = all.filter((entry) => (hasResult(entry) ? entry.verdict !== "error" : !isRed(entry)));
  const tables = [
    ...groupBy(entries.filter(isTabulated), (entry) => `${entry.model} ${evidenceLabel(entry)}`).values(),
  ].filter((group) => group.flatMap(({ presentation }) => presentation.survival?.arms ?? []).length > 1);
  const inTables = new Set<Entry>(tables.flat());
  return [...tables.map(tableAnswer), ...sentenceAnswers(entries.filter((entry) => !inTables.has(entry)))];
}
