import type { AuditReport } from "../../audit/report.js";
import type { TradeOff } from "../../audit/what-if/advice.js";
import { RECORDED } from "../../audit/what-if/plans.js";
import { groupBy } from "../../group.js";
import { formatSeconds, formatUsd, plural } from "../../text/format.js";
import { axis, plot, seriesColour } from "../html/plot.js";
import type { Html } from "../html/prose.js";
import { bestOptions } from "./advice.js";

/** How far past the cheapest policy the chart goes, in compactions. Beyond it, a few points would squash the rest. */
const REACH = 2.5;

/** The bill against the number of compactions, with a line of triggers for each cache lifetime. */
export function tradeOffHtml({ tradeOffs, advice }: AuditReport): Html | undefined {
  if (!tradeOffs) return undefined;
  const { options, foldsBefore, wait } = tradeOffs;
  const mostFolds = REACH * Math.max(1, foldsBefore, bestOptions(tradeOffs).at(-1)?.folds ?? 0);
  const triggers = options.filter(
    ({ advisable, triggerTokens, folds }) => advisable && triggerTokens && folds <= mostFolds,
  );
  if (triggers.length === 0) return undefined;
  const point = ({ policy, folds, costUsd }: TradeOff): object => ({
    x: folds,
    y: costUsd,
    tip: [policy, `The bill is ${formatUsd(costUsd)}, with ${plural(folds, "compaction")}.`],
  });
  const byLifetime = groupBy(
    triggers.toSorted((a, b) => (b.triggerTokens ?? 0) - (a.triggerTokens ?? 0)),
    ({ lifetime }) => lifetime,
  );
  const lines = Array.from(byLifetime, ([lifetime, same], index) => ({
    name: lifetime
      ? `Other triggers, with the ${lifetime} cache lifetime`
      : "Other triggers, with the cache lifetime as logged",
    colour: seriesColour(index, byLifetime.size),
    data: same.map(point),
  }));
  const marks = [
    { name: "As recorded", policy: RECORDED.name, colour: "--text", mark: "▲", pointStyle: "triangle" },
    { name: "Advised", policy: advice?.policy, colour: "--fail", mark: "◆", pointStyle: "rectRot" },
  ]
    .map((mark) => ({ ...mark, data: options.filter(({ policy }) => policy === mark.policy).map(point) }))
    .filter(({ data }) => data.length > 0);
  const datasets = [
    ...marks.map(({ name, data, colour, pointStyle }) => ({
      label: name,
      data,
      pointStyle,
      pointRadius: 9,
      backgroundColor: colour,
      clip: false,
    })),
    ...lines.map(({ name, data, colour }) => ({
      label: name,
      data,
      showLine: true,
      borderColor: colour,
      backgroundColor: colour,
    })),
  ];
  const scales = { x: axis("Compactions", "count"), y: axis("Bill", "usd", { beginAtZero: false, grace: "10%" }) };
  const note = `Each compaction is ${formatSeconds(wait.seconds)} of waiting. Lower is cheaper, and further left is less waiting.`;
  return plot(
    "The bill against the number of compactions",
    { type: "scatter", data: { datasets }, options: { scales } },
    [...marks, ...lines],
    note,
  );
}
