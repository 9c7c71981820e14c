import { html } from "hono/html";
import type { CompactionLoss } from "../../audit/losses/losses.js";
import type { CacheMiss } from "../../audit/misses.js";
import type { Timeline } from "../../audit/report.js";
import { promptTokens } from "../../models/usage.js";
import { formatSeconds, formatTokens, formatUsd } from "../../text/format.js";
import { axis, plot, seriesColour } from "../html/plot.js";
import type { Html } from "../html/prose.js";
import { compactionId, describeCompaction } from "./compaction-cards.js";
import { missCause } from "./headline.js";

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

function describeSizes({ tag, turn, before, after }: Step): string {
  return `Compaction ${tag}, before turn ${turn}, took the context from ${formatTokens(before)} tokens to ${formatTokens(after)}.`;
}

function describeMiss({ turn, line, cause, lostTokens, lostUsd, pauseSeconds }: CacheMiss): string[] {
  return [
    `Cache miss at turn ${turn}, line ${line}`,
    missCause(cause),
    ...(cause === "idle" && pauseSeconds !== null ? [`The pause was ${formatSeconds(pauseSeconds)}.`] : []),
    `${formatTokens(lostTokens)} tokens were paid for again${lostUsd === null ? "" : `, which cost ${formatUsd(lostUsd)}`}.`,
  ];
}

/** A compaction that was copied from another file is shown under that file, so it has no link here. */
function stepsHtml({ file }: Timeline, steps: readonly Step[]): Html {
  const items = steps.map((step) => {
    const { loss } = step;
    const link = loss && !loss.copied && html`<a href="#${compactionId(file, loss)}">${describeCompaction(loss)}</a>`;
    return html`<li>${describeSizes(step)} ${link}</li>`;
  });
  const unmeasured = steps.length > 0 && file.losses === undefined;
  const inferred = file.folds.some((fold) => fold.inferred);
  return html`${items.length > 0 && html`<ul>${items}</ul>`}
${inferred && html`<p class="muted">These compactions are inferred from the requests.</p>`}
${unmeasured && html`<p class="muted">Add <code>--losses</code> to see what each compaction cost.</p>`}`;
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
  const missAt = new Map(file.cacheMisses.map((miss) => [miss.turn, miss]));
  const misses = MISSES.map((kind) => ({
    ...kind,
    colour: "--text",
    data: turns.flatMap(({ turn, usage }) => {
      const miss = missAt.get(turn);
      if (!miss || (miss.cause === "unexplained") !== kind.unexplained) return [];
      return { x: turn, y: promptTokens(usage), tip: describeMiss(miss) };
    }),
  })).filter(({ data }) => data.length > 0);
  const datasets = [
    ...areas,
    ...misses.map(({ name, data, pointStyle, colour }) =>
      marks(name, data, { pointStyle, pointRadius: 4, backgroundColor: colour, order: 1 }),
    ),
    marks(
      "Compaction",
      steps.map((step) => {
        const { turn, before, after, tag, loss } = step;
        const tip = [describeSizes(step), ...(loss ? [describeCompaction(loss)] : [])];
        return { x: turn, y: before ?? after, tag, tip };
      }),
      { pointStyle: "rectRot", pointRadius: 7, backgroundColor: COMPACTION.colour },
    ),
  ];
  const options = {
    scales: {
      x: axis("Turn", "count", { type: "linear", bounds: "data", beginAtZero: false, grid: { display: false } }),
      y: axis("Context, in tokens", "tokens", { stacked: true, grace: "10%" }),
    },
  };
  const legend = [...parts, ...misses, ...(steps.length > 0 ? [COMPACTION] : [])];
  return html`${plot(caption, { type: "line", data: { datasets }, options }, legend)}${stepsHtml(timeline, steps)}`;
}
