import { html } from "hono/html";
import { distinct } from "../../group.js";
import type { EntryOf, ScenarioEntry } from "../../results/schema.js";
import { oneLine } from "../../text/format.js";
import { formatPayback } from "../sections/cold-restart.js";
import { labelOf } from "../sections/entry-table.js";
import { axis, DOLLARS, LEGEND, PERCENT, stroke } from "./axes.js";
import { chart, type Html, seriesColour } from "./page.js";

function tickOf(entry: ScenarioEntry, peers: readonly ScenarioEntry[]): string[] {
  return labelOf(entry, peers)
    .split(" · ")
    .map((line) => oneLine(line, 28));
}

function bars(label: string, index: number, data: readonly (number | null)[]): object {
  return { label, data, backgroundColor: seriesColour(index), maxBarThickness: 36 };
}

function paybackChart(entries: readonly EntryOf<"cold-restart">[]): Html | undefined {
  const priced = entries.flatMap((entry) => {
    const { warm } = entry;
    if (!warm || warm.extraCostUsd === null || warm.savingPerTurnUsd === null) return [];
    return [{ entry, warm, extra: warm.extraCostUsd, saving: warm.savingPerTurnUsd }];
  });
  if (priced.length === 0) return undefined;
  const horizon = Math.ceil(Math.max(4, ...priced.map(({ warm }) => (warm.paybackTurns ?? 0) * 1.5)));
  const datasets = priced.map(({ entry, warm, extra, saving }, index) => ({
    label: oneLine(`${labelOf(entry, entries)}: ${formatPayback(warm)}`),
    data: [0, warm.paybackTurns ?? 0, horizon].map((turn) => ({ x: turn, y: extra - saving * turn })),
    pointRadius: [0, warm.paybackTurns === null ? 0 : 5, 0],
    showLine: true,
    borderWidth: stroke(index).borderWidth,
    borderColor: seriesColour(index),
    backgroundColor: seriesColour(index),
  }));
  const scales = {
    x: axis("Later turns", { max: horizon, ticks: { precision: 0 } }),
    y: axis("Extra cost so far", DOLLARS),
  };
  return chart("When pruning a warm cache pays back", {
    type: "scatter",
    data: { datasets },
    options: { scales, plugins: LEGEND },
  });
}

export function coldRestartCharts(entries: readonly EntryOf<"cold-restart">[]): Html {
  const resumed = entries.filter(({ cold, warm }) => cold ?? warm);
  if (resumed.length === 0) return html``;
  const arms = (["cold", "warm"] as const).flatMap((cache) =>
    (["control", "pruned"] as const).map((arm) => ({ cache, arm })),
  );
  // As a share, so that a small recording and a full-size simulation fit one axis.
  const datasets = arms.map(({ cache, arm }, index) =>
    bars(
      `${cache} ${arm}`,
      index,
      resumed.map((entry) => {
        const pair = entry[cache];
        const missed = pair?.[arm].missTokens ?? null;
        return pair && missed !== null ? missed / pair.control.promptTokens : null;
      }),
    ),
  );
  const misses = chart("Tokens not read from the cache on resuming", {
    type: "bar",
    data: { labels: resumed.map((entry) => tickOf(entry, entries)), datasets },
    options: {
      scales: {
        x: { ticks: { maxRotation: 0, autoSkip: false, font: { size: 10 } } },
        y: axis("Share of the unpruned prompt", PERCENT),
      },
      plugins: LEGEND,
    },
  });
  return html`<div class="charts">${misses}${paybackChart(entries)}</div>`;
}

export function shapeChart(entries: readonly EntryOf<"in-context-cache">[]): Html {
  const measured = entries.filter(({ shapes }) => shapes.some(({ ratio }) => ratio !== null));
  if (measured.length === 0) return html``;
  const shapes = distinct(measured.flatMap((entry) => entry.shapes.map(({ shape }) => shape)));
  const datasets = shapes.map((shape, index) => ({
    ...bars(
      shape,
      index,
      measured.map((entry) => entry.shapes.find((row) => row.shape === shape)?.ratio ?? null),
    ),
    // A ratio of zero is a finding, and must not look like a shape that was not tried.
    minBarLength: 3,
    skipNull: true,
  }));
  return chart("Cache ratio by request shape and model", {
    type: "bar",
    data: { labels: measured.map((entry) => tickOf(entry, entries)), datasets },
    options: { scales: { y: axis("Read from the cache", PERCENT) }, plugins: LEGEND },
  });
}
