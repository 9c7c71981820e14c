import type { BreakCause } from "../cache/breaks.js";
import { sumKnown } from "../models/prices.js";
import { redactError } from "../models/redact.js";
import { causeName, describeBreak, describeLoss, describePlace } from "./break-text.js";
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
    : prediction?.cacheBreak
      ? describeBreak(prediction.cacheBreak).split("\n  ")
      : [];
  return [fields.filter(Boolean).join("  "), explanation.join("\n    ")].filter(Boolean).join("\n  ");
}

function describeCause(cause: BreakCause, breaks: readonly CacheBreak[]): string {
  const tokens = breaks.reduce((sum, { lostTokens }) => sum + lostTokens, 0);
  const lost = describeLoss(tokens, sumKnown(breaks.map(({ lostUsd }) => lostUsd)));
  return `  ${causeName(cause)}: ${breaks.length}, first in request ${breaks[0]?.request}; lost ${lost}`;
}

export function createServeLog(passesThrough: boolean): ServeLog {
  const predicted: Total = { requests: 0, read: 0, prompt: 0 };
  const upstream: Total = { requests: 0, read: 0, prompt: 0 };
  const breaks = new Map<BreakCause, CacheBreak[]>();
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
      const broke = prediction?.cacheBreak;
      if (broke) breaks.set(broke.cause, [...(breaks.get(broke.cause) ?? []), broke]);
      return describeServed(served, passesThrough);
    },

    summary() {
      const { requests, failed, compared, simulatedUpstream } = counts;
      const line = (source: string, total: Total): string =>
        `${source}: ${total.requests === 0 ? "no cache figures" : `${share(total.read, total.prompt)}, over ${total.requests} of the requests`}`;
      const broken = [...breaks.values()].flat().length;
      return [
        `Requests: ${requests}, of which ${failed} failed`,
        line("Predicted (simulated)", predicted),
        ...(passesThrough ? [line(simulatedUpstream > 0 ? "Upstream (simulated)" : "Upstream", upstream)] : []),
        compared === 0
          ? "Cache breaks: unknown, since no request went on from an earlier one"
          : `Cache breaks (predicted): ${broken} of ${compared} compared with an earlier request`,
        ...[...breaks].map(([cause, ofCause]) => describeCause(cause, ofCause)),
      ].join("\n");
    },
  };
}
