import { sumKnown } from "../models/prices.js";
import { redactError } from "../models/redact.js";
import { causeName, describeBreak, describeCauses, describeFold, describeMoney, describePlace } from "./break-text.js";
import type { Served } from "./serve.js";
import type { CacheBreak } from "./watcher.js";

const NAME_LENGTH = 80;
const ERROR_LENGTH = 300;

/** A log of served requests: text for each as it ends, and a summary of all. */
export interface ServeLog {
  add(served: Served): string;
  summary(): string;
}

interface Total {
  requests: number;
  read: number;
  prompt: number;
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

export function createServeLog(passesThrough: boolean): ServeLog {
  const predicted: Total = { requests: 0, read: 0, prompt: 0 };
  const upstream: Total = { requests: 0, read: 0, prompt: 0 };
  const breaks: CacheBreak[] = [];
  const foldCosts: (number | null)[] = [];
  const counts = { requests: 0, failed: 0, compared: 0, simulatedUpstream: 0 };

  function tally(total: Total, figures: { cacheRead?: number; promptTokens?: number } = {}): void {
    if (figures.cacheRead === undefined || figures.promptTokens === undefined) return;
    total.requests++;
    total.read += figures.cacheRead;
    total.prompt += figures.promptTokens;
  }

  return {
    add(served) {
      const { status, prediction, reported } = served;
      counts.requests++;
      if (status >= 400 || reported.error) counts.failed++;
      if (prediction?.previous) counts.compared++;
      if (served.simulated) counts.simulatedUpstream++;
      tally(predicted, prediction);
      tally(upstream, reported);
      const broke = breakOf(served);
      if (broke) breaks.push(broke);
      if (prediction?.fold) foldCosts.push(sumKnown([prediction.fold.summaryUsd, prediction.fold.rewriteUsd]));
      return describeServed(served, passesThrough);
    },

    summary() {
      const { requests, failed, compared, simulatedUpstream } = counts;
      const line = (source: string, total: Total): string =>
        `${source}: ${total.requests === 0 ? "no cache figures" : `${share(total.read, total.prompt)}, over ${total.requests} of the requests`}`;
      return [
        `Requests: ${requests}, of which ${failed} failed`,
        line("Predicted (simulated)", predicted),
        ...(passesThrough ? [line(simulatedUpstream > 0 ? "Upstream (simulated)" : "Upstream", upstream)] : []),
        ...(foldCosts.length > 0
          ? [`Folds (predicted): ${foldCosts.length}, ${describeMoney(sumKnown(foldCosts))}`]
          : []),
        compared === 0
          ? "Cache breaks: unknown, since no request went on from an earlier one"
          : `Cache breaks (predicted): ${breaks.length} of ${compared} compared with an earlier request`,
        ...describeCauses(breaks),
      ].join("\n");
    },
  };
}
