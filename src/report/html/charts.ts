import { html } from "hono/html";
import { groupBy } from "../../group.js";
import type { ResultChart } from "../../presentation/presentation.js";
import { FORMATS, oneLine } from "../../text/format.js";
import type { LabelledChart } from "../blocks.js";
import { axis, plot, seriesColour } from "./plot.js";
import { type Html, prose } from "./prose.js";

/** Bars are the page's own elements, each with its name and figure, so any number of them stays readable. */
function barsHtml({ title, axis, unit, legend }: ResultChart, group: readonly LabelledChart[]): Html | undefined {
  const sets = group
    .map(({ label, chart }) => ({
      label,
      bars: chart.type === "bars" ? chart.bars.filter(({ value }) => value !== null) : [],
    }))
    .filter(({ bars }) => bars.length > 0);
  if (sets.length === 0) return undefined;
  const sizes = sets.flatMap(({ bars }) => bars.map(({ value }) => Math.abs(value ?? 0)));
  const longest = sizes.reduce((most, size) => Math.max(most, size), unit === "share" ? 1 : Number.MIN_VALUE);
  const rows = sets.map(
    ({ label, bars }) =>
      html`<b>${oneLine(label)}</b>${bars.map(
        ({ name, value }) =>
          html`<span>${oneLine(name)}</span><i style="width: ${((100 * Math.abs(value ?? 0)) / longest).toFixed(1)}%"></i><span class="right">${FORMATS[unit](value)}</span>`,
      )}`,
  );
  return html`<figure><figcaption>${oneLine(title)}</figcaption><p class="muted">${prose(`${axis}. ${legend ?? ""}`)}</p><div class="bars">${rows}</div></figure>`;
}

function linesHtml(first: Extract<ResultChart, { type: "lines" }>, group: readonly LabelledChart[]): Html | undefined {
  const lines = group
    .flatMap(({ label, chart }) =>
      (chart.type === "lines" ? chart.lines : []).map((line) => ({
        ...line,
        name: oneLine(group.length > 1 ? `${label}: ${line.name}` : line.name),
      })),
    )
    .filter(({ points }) => points.length > 0)
    .map((line, index, all) => ({ ...line, colour: seriesColour(index, all.length), mark: line.dashed ? "▪▪" : "■" }));
  if (lines.length === 0) return undefined;
  // Later lines are drawn underneath, and wider, so that one that coincides with another still shows.
  const datasets = lines.map(({ name, points, dashed, colour }, index) => ({
    label: name,
    data: points.map(({ x, y }) => ({ x, y, tip: [name, `${oneLine(first.along)} ${x}: ${FORMATS[first.unit](y)}`] })),
    showLine: true,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2 + 1.5 * (index % 3),
    pointRadius: 3 + (index % 3),
    borderDash: dashed ? [5, 4] : [],
  }));
  const { title, limit, legend } = first;
  const xs = lines.flatMap(({ points }) => points.map(({ x }) => x));
  const ceiling = limit && {
    label: oneLine(limit.name),
    data: [Math.min(...xs), Math.max(...xs)].map((x) => ({ x, y: limit.value })),
    showLine: true,
    borderColor: "--fail",
    borderWidth: 1.5,
    pointRadius: 0,
  };
  const scales = {
    x: axis(first.along, "count", { beginAtZero: false }),
    y: axis(first.axis, first.unit, { grace: "5%" }),
  };
  return plot(
    group.length > 1 ? title : `${title} · ${group[0]?.label}`,
    { type: "scatter", data: { datasets: ceiling ? [...datasets, ceiling] : datasets }, options: { scales } },
    limit ? [...lines, { name: limit.name, colour: "--fail", mark: "─" }] : lines,
    legend,
  );
}

/** Charts of one kind, title and unit become one. */
export function chartsHtml(charts: readonly LabelledChart[]): Html {
  const groups = groupBy(charts, ({ chart: { type, title, unit } }) => `${type} ${unit} ${title}`);
  const figures = [...groups.values()].map((group) => {
    const { chart } = group[0];
    return chart.type === "bars" ? barsHtml(chart, group) : linesHtml(chart, group);
  });
  return html`<div class="charts">${figures}</div>`;
}
