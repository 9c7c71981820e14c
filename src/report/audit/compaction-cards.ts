import { createHash } from "node:crypto";
import { html } from "hono/html";
import type { CompactionLoss } from "../../audit/losses/losses.js";
import { hasFullHorizon, medianCost } from "../../audit/losses/pool.js";
import type { AuditedFile, AuditReport, Timeline } from "../../audit/report.js";
import { formatSeconds, formatTokens, formatUsd, oneLine, plural } from "../../text/format.js";
import { type Block, details, list, note, paragraph, table } from "../blocks.js";
import { blocksHtml } from "../html/blocks.js";
import { card } from "../html/page.js";
import type { Html } from "../html/prose.js";
import { compactionsIn, costOf, type Placed } from "./compactions.js";
import { MOST_VALUES, REREAD_TITLES, rereadCells, VALUE_TITLES, valueRows } from "./losses.js";
import { columns, evidenceOf, placeIn } from "./parts.js";

const MOST_COMPACTIONS = { inView: 10, listed: 100 };
const MOST_REREADS_IN_VIEW = 5;

export function compactionId({ path }: AuditedFile, { line }: CompactionLoss): string {
  return `compaction-${createHash("sha256").update(path).digest("hex").slice(0, 12)}-${line}`;
}

export function describeCompaction(loss: CompactionLoss): string {
  const cost = costOf(loss);
  return [
    cost === null ? "Its cost is unknown." : `It cost ${formatUsd(cost)}.`,
    ...(loss.waitSeconds === null ? [] : [`You waited ${formatSeconds(loss.waitSeconds)}.`]),
    ...(loss.places.length > 0 ? [`It has ${plural(loss.places.length, "place")} to look at.`] : []),
  ].join(" ");
}

function rereadBlocks({ file, loss }: Placed): Block[] {
  const usual = medianCost(file.losses?.controls ?? [], "rereadTokens");
  const rows = loss.rereads.map((reread) => [...rereadCells(reread), `${reread.line}`]);
  const tableOf = (some: typeof rows): Block[] => table("", columns(2, ...REREAD_TITLES, "Line"), some);
  const rest = rows.slice(MOST_REREADS_IN_VIEW);
  const sentences = [
    `In the next ${plural(loss.horizonTurns, "turn")}, the agent read ${plural(loss.rereadTokens, "token")} of old text again.`,
    ...(usual !== null && hasFullHorizon(loss)
      ? [`At other points of this session, the median is ${formatTokens(usual)}.`]
      : []),
  ];
  return [
    paragraph(sentences.join(" ")),
    ...tableOf(rows.slice(0, MOST_REREADS_IN_VIEW)),
    ...(rest.length > 0 ? [details(`and ${rest.length} more`, tableOf(rest))] : []),
  ];
}

function blocksOf(placed: Placed): Block[] {
  const { loss } = placed;
  const values = table("", columns(VALUE_TITLES.length, ...VALUE_TITLES), valueRows(loss, MOST_VALUES));
  const costs = [loss.summaryUsd, loss.cacheMissUsd, loss.rereadUsd];
  const [summary, cache, reading] = costs.map(formatUsd);
  return [
    ...list(loss.places.map(({ line, sentence }) => `Look at line ${line}. ${sentence}`)),
    ...(costs.some((usd) => usd !== null)
      ? [
          paragraph(
            `The summary cost ${summary}, filling the cache again ${cache}, and reading old text again ${reading}.`,
          ),
        ]
      : []),
    ...rereadBlocks(placed),
    ...(loss.inSummary === null ? [note("What the summary held is unknown: it is encrypted or not logged.")] : []),
    ...(values.length > 0 ? [details("The first old values that the agent went on to use", values)] : []),
  ];
}

/** Each compaction with its cost, its re-reads and its places to look. One that a timeline links to is always there. */
export function compactionCardsHtml({ files }: AuditReport, timelines: readonly Timeline[]): Html | undefined {
  const all = compactionsIn(files).sort((a, b) => Number(b.loss.places.length > 0) - Number(a.loss.places.length > 0));
  if (all.length === 0) return undefined;
  const drawn = new Set(timelines.map(({ file }) => file.path));
  const cards = all
    .filter(({ file }, index) => index < MOST_COMPACTIONS.listed || drawn.has(file.path))
    .map(
      ({ file, loss }, index) =>
        html`<details class="compaction" id="${compactionId(file, loss)}"${index === 0 && " open"}>
<summary><b>${oneLine(placeIn(files, file, loss.line))}</b> · ${describeCompaction(loss)}</summary>${blocksHtml(blocksOf({ file, loss }))}</details>\n`,
    );
  const rest = cards.slice(MOST_COMPACTIONS.inView);
  const left = all.length - cards.length;
  const order = all[0]?.loss.places.length
    ? "Those with a place to look at come first, and then the costliest."
    : "The costliest comes first.";
  return card(
    `Each compaction (${evidenceOf(files)})`,
    html`<p class="muted">${order} Each cost here counts all that was read again, though an agent does some of that anyway.</p>${cards.slice(0, MOST_COMPACTIONS.inView)}
${rest.length > 0 && html`<details><summary>and ${plural(rest.length, "more compaction")}</summary>${rest}</details>`}
${left > 0 && html`<p class="muted">This leaves out ${plural(left, "compaction")}. <code>--json</code> lists them all.</p>`}`,
    "compactions",
  );
}
