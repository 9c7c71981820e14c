import { distinct, groupBy } from "../../group.js";
import { foldsOf, perTrial } from "../../presentation/fold-tables.js";
import { fellShort } from "../../presentation/judge-folds.js";
import { type Entry, hasResult, type ScenarioEntry } from "../../results/schema.js";
import { formatUsd, left, right } from "../../text/format.js";
import { note, paragraph, type Section, table } from "../blocks.js";
import { compactorOf } from "./entry-table.js";

const NO_TOTAL = "no total";

interface Cost {
  entry: ScenarioEntry;
  /** The compactor, and what was priced. */
  name: string;
  usd: number | null;
}

/** A whole conversation's bill stands alone where there is one, because its parts can make a failure look cheap. */
function costsOf(entry: ScenarioEntry): Cost[] {
  const { survival, figures } = entry.presentation;
  if (survival?.sideBySide) {
    return survival.arms.map((arm) => {
      const usd = foldsOf(arm).some(fellShort) ? null : perTrial(arm, ({ costUsd }) => costUsd);
      return { entry, name: `${arm.arm}: One compaction, without later turns`, usd };
    });
  }
  const dollars = figures.filter(({ unit }) => unit === "usd");
  const bills = dollars.filter(({ bill }) => bill);
  const compactor = compactorOf(entry);
  return (bills.length > 0 ? bills : dollars).map(({ name, label = name, value }) => ({
    entry,
    name: `${compactor}: ${label}`,
    usd: value,
  }));
}

/** The dollars of every simulated result, with a column for each provider, and why no facts stand beside them. */
export function simulatedCostsOf(entries: readonly Entry[]): Section | undefined {
  const costs = entries
    .filter(hasResult)
    .filter(({ evidence, verdict }) => evidence === "simulated" && verdict !== "error")
    .flatMap(costsOf);
  if (costs.length === 0) return undefined;
  const models = distinct(costs.map(({ entry }) => entry.model));
  const tables = [...groupBy(costs, ({ entry }) => `${entry.scenario}: ${entry.test}`)].flatMap(([test, own]) => {
    const rows = [...groupBy(own, ({ name }) => name)].map(([name, same]) => [
      name,
      ...models.map((model) => {
        const cost = same.find(({ entry }) => entry.model === model);
        return cost ? (cost.usd === null ? NO_TOTAL : formatUsd(cost.usd)) : "";
      }),
    ]);
    return table(test, [...left("What is priced"), ...right(...models)], rows);
  });
  const missing = `"${NO_TOTAL}" means that a compaction failed or missed its size limit, that the conversation outgrew the window, or that a model has no prices.`;
  return {
    title: "What it would cost (simulated)",
    blocks: [
      paragraph(
        "The simulator knows each provider's prices and cache rules. It does not know what a model remembers, so it shows no facts kept or lost. To measure those, record a real model with `LIVE=1 RECORD=1`.",
      ),
      ...tables,
      ...(costs.some(({ usd }) => usd === null) ? [note(missing)] : []),
    ],
  };
}
