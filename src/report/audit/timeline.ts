import { html } from "hono/html";
import type { CompactionLoss } from "../../audit/losses/losses.js";
import type { Timeline } from "../../audit/report.js";
import { promptTokens } from "../../models/usage.js";
import { formatSeconds, formatTokens, formatUsd, left, oneLine, plural, right } from "../../text/format.js";
import { htmlTable } from "../html/page.js";
import { axis, plot, seriesColour } from "../html/plot.js";
import type { Html } from "../html/prose.js";
import { costOf } from "./compactions.js";
import { shortened } from "./losses.js";

const PARTS = [
  ["cacheRead", "Cache read"],
  ["cacheWrite", "Cache write"],
  ["uncachedInput", "Uncached"],
] as const;
const MISSES = [
  { name: "Unexplained miss", pointStyle: "triangle", mark: "▲", unexplained: true },
  { name: "Explained miss", pointStyle: "circle", mark: "●", unexplained: false },
];
const COMPACTION = { name: "Compaction, by its number", colour: "--fail", mark: "◆" };
const MOST_NAMED = 3;

interface Step {
  tag: string;
  turn: number;
  before: number | null;
  after: number;
  /** Undefined when losses were not measured. */
  loss: CompactionLoss | undefined;
}

function compactionsOf({ file, turns }: Timeline): Step[] {
  return turns
    .flatMap(({ turn, usage, compactedAt }, index) => {
      if (compactedAt === undefined) return [];
      const previous = turns[index - 1];
      const loss = file.losses?.compactions.find(({ line }) => line === compactedAt);
      return [{ turn, before: previous ? promptTokens(previous.usage) : null, after: promptTokens(usage), loss }];
    })
    .map((step, index) => ({ ...step, tag: String(index + 1) }));
}

function named(what: string, names: readonly string[]): Html | undefined {
  if (names.length === 0) return undefined;
  const shown = names.slice(0, MOST_NAMED).map((name) => html` <code>${oneLine(shortened(name))}</code>`);
  const more = names.length - shown.length;
  return html`<div>${what}:${shown}${more > 0 && ` and ${more} more`}</div>`;
}

function afterwardsHtml(loss: CompactionLoss | undefined): Html {
  if (!loss) return html`not measured`;
  const places = loss.places.map(
    ({ line, sentence }) => html`<div><strong>Line ${line}:</strong> ${oneLine(sentence)}</div>`,
  );
  const targets = loss.rereads.map(({ target }) => target);
  return html`${places}The agent read ${plural(loss.rereadTokens, "token")} of old text again.${named("From", targets)}`;
}

function stepsHtml(steps: readonly Step[], inferred: boolean): Html {
  const measured = steps.some(({ loss }) => loss);
  const table = htmlTable({
    columns: [
      ...left(inferred ? "Compaction (inferred)" : "Compaction"),
      ...right("Turn", "Tokens before", "Tokens after"),
      ...(measured ? [...right("Wait", "Cost"), ...left("What followed")] : []),
    ],
    rows: steps.map(({ tag, turn, before, after, loss }) => [
      tag,
      ...[turn, before, after].map(formatTokens),
      ...(measured
        ? [formatSeconds(loss?.waitSeconds ?? null), formatUsd(loss ? costOf(loss) : null), afterwardsHtml(loss)]
        : []),
    ]),
  });
  return html`${table}${steps.length > 0 && !measured && html`<p class="muted">With <code>--losses</code>, this shows what each compaction cost.</p>`}`;
}

/** A log's context turn by turn, with its cache misses, its compactions and what each of those cost. */
export function timelineHtml(timeline: Timeline, caption: string): Html {
  const { file, turns } = timeline;
  const steps = compactionsOf(timeline);
  const parts = PARTS.map(([part, name], index) => ({ part, name, colour: seriesColour(index, PARTS.length) }));
  const areas = parts.map(({ part, name, colour }, index) => ({
    label: name,
    data: turns.map(({ turn, usage }) => ({ x: turn, y: usage[part] })),
    stack: "prompt",
    stepped: "middle",
    fill: index === 0 ? "origin" : "-1",
    backgroundColor: colour,
    borderWidth: 0,
    pointRadius: 0,
    order: 2,
  }));
  const marks = (name: string, data: readonly object[], style: object): object => ({
    label: name,
    stack: name,
    data,
    showLine: false,
    borderColor: "--card",
    clip: false,
    ...style,
  });
  const causes = new Map(file.cacheMisses.map(({ turn, cause }) => [turn, cause]));
  const misses = MISSES.map((kind) => ({
    ...kind,
    colour: "--text",
    data: turns
      .filter(({ turn }) => causes.has(turn) && (causes.get(turn) === "unexplained") === kind.unexplained)
      .map(({ turn, usage }) => ({ x: turn, y: promptTokens(usage) })),
  })).filter(({ data }) => data.length > 0);
  const datasets = [
    ...areas,
    ...misses.map(({ name, data, pointStyle, colour }) =>
      marks(name, data, { pointStyle, pointRadius: 4, backgroundColor: colour, order: 1 }),
    ),
    marks(
      "Compaction",
      steps.map(({ turn, before, after, tag }) => ({ x: turn, y: before ?? after, tag })),
      { pointStyle: "rectRot", pointRadius: 7, backgroundColor: COMPACTION.colour },
    ),
  ];
  const options = {
    interaction: { mode: "nearest", axis: "x", intersect: false },
    scales: {
      x: axis("Turn", "count", { type: "linear", bounds: "data", beginAtZero: false, grid: { display: false } }),
      y: axis("Context, in tokens", "tokens", { stacked: true, grace: "10%" }),
    },
  };
  const legend = [...parts, ...misses, ...(steps.length > 0 ? [COMPACTION] : [])];
  return html`${plot(caption, { type: "line", data: { datasets }, options }, legend)}${stepsHtml(
    steps,
    timeline.file.folds.some((fold) => fold.inferred),
  )}`;
}
