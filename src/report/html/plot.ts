import { html } from "hono/html";
import { oneLine, type Unit } from "../../text/format.js";
import { type Html, prose } from "./prose.js";

/**
 * A Chart.js configuration as JSON. A colour may be the name of a CSS variable, which follows light and dark. A point
 * may have a `tag`, which is written beside it, and a `tip`, whose lines show when it is pointed at.
 */
export interface PlotConfig {
  type: string;
  data: { labels?: readonly (string | number)[]; datasets: readonly object[] };
  options: object;
}

export interface LegendItem {
  name: string;
  colour: string;
  /** A character that looks like the series. A square by default. */
  mark?: string;
}

const PALETTE = 8;

/** Past the palette, hues are spread evenly and neighbours differ in lightness, so that no colour comes twice. */
export function seriesColour(index: number, count: number): string {
  if (count <= PALETTE) return `--series-${index + 1}`;
  return `hsl(${((205 + (360 * index) / count) % 360).toFixed(1)}, 70%, ${index % 2 === 0 ? 48 : 66}%)`;
}

export function swatch({ colour, mark = "■" }: Omit<LegendItem, "name">): Html {
  return html`<span aria-hidden="true" style="color: ${colour.startsWith("--") ? `var(${colour})` : colour}">${mark}</span>`;
}

const SCALES: Record<Unit, object> = {
  usd: {
    ticks: {
      format: { style: "currency", currency: "USD", maximumSignificantDigits: 3 },
      maxTicksLimit: 6,
      maxRotation: 0,
    },
  },
  tokens: { ticks: { format: { notation: "compact", maximumSignificantDigits: 3 }, maxTicksLimit: 7, maxRotation: 0 } },
  share: { min: 0, suggestedMax: 1, ticks: { stepSize: 0.25, format: { style: "percent", minimumFractionDigits: 0 } } },
  count: { ticks: { precision: 0, maxTicksLimit: 12, maxRotation: 0 } },
  seconds: {},
};

export function axis(title: string, unit: Unit, options: object = {}): object {
  return { title: { display: true, text: oneLine(title) }, beginAtZero: true, ...SCALES[unit], ...options };
}

/**
 * The legend is the page's text, which wraps where one on the canvas would be cut. Keep a table of the same figures
 * nearby: a canvas says nothing to a keyboard or a screen reader.
 */
export function plot(caption: string, config: PlotConfig, legend: readonly LegendItem[] = [], note?: string): Html {
  const label = oneLine(caption);
  return html`<figure><figcaption>${label}</figcaption>
<div class="plot"><canvas role="img" aria-label="${label}" data-chart="${JSON.stringify(config)}"></canvas><div class="tip" role="tooltip" hidden></div></div>
${legend.length > 0 && html`<ul class="legend">${legend.map((item) => html`<li>${swatch(item)} ${oneLine(item.name)}</li>`)}</ul>`}
${note && html`<p class="muted">${prose(note)}</p>`}</figure>`;
}
