import { sumKnown } from "../models/prices.js";
import { redactError } from "../models/redact.js";
import { sum } from "../stats/sum.js";
import { causeName, describeBreak, describeCauses, describeFold, describeMoney, describePlace } from "./break-text.js";
import type { Served } from "./serve.js";
import type { Reported } from "./usage.js";
import type { CacheBreak } from "./watcher.js";

const NAME_LENGTH = 80;
const ERROR_LENGTH = 300;

/** A log of served requests: text for each as it ends, and a summary of all. */
export interface ServeLog {
  add(served: Served): string;
  summary(): string;
}

function share(read: number, prompt: number): string {
  return `${read.toLocaleString("en-US")} of ${prompt.toLocaleString("en-US")} tokens from cache`;
}

function safe(text: string, length: number): string {
  return redactError(text).replace(/\s+/g, " ").slice(0, length);
}

function describeReported({ reported, simulated }: Served): string {
  const { promptTokens, cacheRead } = reported;
  const source = simulated ? "upstream (simulated)" : "upstream";
  if (promptTokens === undefined) return `${source}: no usage reported`;
  if (cacheRead === undefined) return `${source}: ${promptTokens.toLocaleString("en-US")} tokens, cache not reported`;
  return `${source}: ${share(cacheRead, promptTokens)}`;
}

/** What a fold loses is part of its own cost. */
function breakOf({ prediction }: Served): CacheBreak | undefined {
  return prediction?.cacheBreak?.cause === "fold" ? undefined : prediction?.cacheBreak;
}

function describeServed(served: Served, passesThrough: boolean): string {
  const { number, method, path, status, model, prediction, difference, unread, reported } = served;
  const fields = [
    `#${number} ${status} ${method} ${safe(path, NAME_LENGTH)}`,
    model && safe(model, NAME_LENGTH),
    prediction && `predicted: ${share(prediction.cacheRead, prediction.promptTokens)}`,
    passesThrough && (prediction || unread) && describeReported(served),
    prediction && !prediction.previous && `(new conversation, cache rules: ${served.rules})`,
    unread && `(no prediction: ${safe(unread, ERROR_LENGTH)})`,
    reported.error && safe(reported.error, ERROR_LENGTH),
  ];
  const explanation = difference
    ? [
        `It differs from request ${difference.previous}: ${causeName(difference.cause)}`,
        ...describePlace(difference.place),
      ]
    : [];
  const broke = breakOf(served);
  const notes = [
    explanation.join("\n  "),
    prediction?.fold && describeFold(number, prediction.previous, prediction.fold),
    broke && describeBreak(broke),
  ].map((note) => note?.replaceAll("\n", "\n  "));
  return [fields.filter(Boolean).join("  "), ...notes].filter(Boolean).join("\n  ");
}

function describeReads(source: string, figures: readonly Reported[]): string {
  const known = figures.filter(({ cacheRead, promptTokens }) => cacheRead !== undefined && promptTokens !== undefined);
  if (known.length === 0) return `${source}: no cache figures`;
  const total = (figure: "cacheRead" | "promptTokens"): number => sum(known.map((one) => one[figure] ?? 0));
  return `${source}: ${share(total("cacheRead"), total("promptTokens"))}, over ${known.length} of the requests`;
}

function summarise(all: readonly Served[], passesThrough: boolean): string {
  const failed = all.filter(({ status, reported }) => status >= 400 || reported.error).length;
  const predictions = all.flatMap(({ prediction }) => prediction ?? []);
  const compared = predictions.filter(({ previous }) => previous).length;
  const breaks = all.flatMap((served) => breakOf(served) ?? []);
  const foldCosts = predictions.flatMap(({ fold }) => (fold ? [sumKnown([fold.summaryUsd, fold.rewriteUsd])] : []));
  const upstream = all.some(({ simulated }) => simulated) ? "Upstream (simulated)" : "Upstream";
  const reports = all.map(({ reported }) => reported);
  return [
    `Requests: ${all.length}, of which ${failed} failed`,
    describeReads("Predicted (simulated)", predictions),
    ...(passesThrough ? [describeReads(upstream, reports)] : []),
    ...(foldCosts.length > 0 ? [`Folds (predicted): ${foldCosts.length}, ${describeMoney(sumKnown(foldCosts))}`] : []),
    compared === 0
      ? "Cache breaks: unknown, since no request went on from an earlier one"
      : `Cache breaks (predicted): ${breaks.length} of ${compared} compared with an earlier request`,
    ...describeCauses(breaks),
  ].join("\n");
}

export function createServeLog(passesThrough: boolean): ServeLog {
  const all: Served[] = [];
  return {
    add(served) {
      all.push(served);
      return describeServed(served, passesThrough);
    },
    summary: () => summarise(all, passesThrough),
  };
}
