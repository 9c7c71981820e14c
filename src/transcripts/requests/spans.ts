import { promptTokens } from "../../models/usage.js";
import { sum } from "../../stats/sum.js";
import type { History } from "../log.js";
import type { Reading } from "../reading.js";
import type { Call } from "./call.js";
import { Series } from "./series.js";

const DEEPEST = 1000;

/** A span that has a model's usage or prompt. */
export interface Span extends Omit<Call, "line"> {
  id: string;
  /** In milliseconds. */
  start: number;
  responseId?: string | undefined;
  /** It stands for an agent or a chain, so its usage is that of the calls within it. */
  wraps: boolean;
}

const outputOf = ({ bill }: Span): number => sum(bill.requests.map(({ usage }) => usage.output));
const inputOf = ({ bill }: Span): number => sum(bill.requests.map(({ usage }) => promptTokens(usage)));
const hasCacheFigures = ({ bill }: Span): boolean => bill.requests.some((request) => !request.cacheUnreported);

/** Each of the spans of one call may hold something that the others lack. */
function complete(call: Span, repeat: Span): void {
  if (!repeat.wraps || call.bill.requests.length === 0) {
    const isFuller = repeat.bill.requests.length > 0 && !hasCacheFigures(call) && hasCacheFigures(repeat);
    if (isFuller || call.bill.requests.length === 0) call.bill = repeat.bill;
  }
  if (!repeat.wraps) {
    call.messages ??= repeat.messages;
    call.reply ??= repeat.reply;
    call.tools ??= repeat.tools;
  }
}

/** Collects the spans of a file, which come in any order, and bills each call once however many of them repeat it. */
export class Spans {
  private readonly spans = new Map<string, Span>();
  private readonly parents = new Map<string, string>();
  private readonly sessions = new Map<string, string>();

  constructor(
    private readonly reading: Reading,
    private readonly format: string,
  ) {}

  /** Takes the place of any span in its trace. A session's id holds for all the spans below it. */
  place(id: string, parent: string | undefined, session: string | undefined): void {
    if (parent) this.parents.set(id, parent);
    if (session) this.sessions.set(id, session);
  }

  add(span: Span): void {
    this.spans.set(span.id, span);
  }

  finish(remedy: string): History[] {
    const calls = this.withoutTwins(this.innermost().sort((a, b) => a.start - b.start));
    const series = new Series(this.reading, this.format);
    calls.forEach(({ id, start, responseId, wraps, ...call }, index) => {
      const session = [id, ...this.above(id)].map((one) => this.sessions.get(one)).find(Boolean);
      // The sum of several calls is no prompt's size.
      series.add({ ...call, session, line: index + 1, ...(wraps && { purpose: "aside" }) });
    });
    if (calls.length === 0) this.reading.damaged(`no call to a model was found. ${remedy}`);
    if (calls.some(({ wraps }) => wraps)) {
      this.reading.damaged(`some usage is recorded only for a whole agent or chain, so it shows no turns. ${remedy}`);
    }
    return series.finish(remedy);
  }

  private above(id: string): string[] {
    const ids = new Set<string>();
    for (
      let at = this.parents.get(id);
      at && at !== id && ids.size < DEEPEST && !ids.has(at);
      at = this.parents.get(at)
    )
      ids.add(at);
    return [...ids];
  }

  /** Leaves out each span that repeats or sums the calls below it. */
  private innermost(): Span[] {
    const below = new Map<string, Span[]>();
    const calls: Span[] = [];
    const placed = [...this.spans.values()].map((span) => ({ span, above: this.above(span.id) }));
    for (const { span, above } of placed.sort((a, b) => b.above.length - a.above.length)) {
      const inner = below.get(span.id) ?? [];
      const [output, total] = [outputOf(span), sum(inner.map(outputOf))];
      const isUnbilled = (one: Span): boolean => one.bill.requests.length === 0;
      const same =
        inner.find((one) => outputOf(one) === output && (inner.length === 1 || inputOf(one) === inputOf(span))) ??
        (inner.length === 1 && [span, ...inner].some(isUnbilled) ? inner[0] : undefined);
      if (same) complete(same, span);
      else if (inner.length > 0 && span.wraps && output > total) {
        this.reading.damaged("an agent's span counts more tokens than the calls within it, so the real bill is higher");
      }
      // A call can also hold a tool that makes calls of its own.
      if (same || (inner.length > 0 && (span.wraps || output === total || isUnbilled(span)))) continue;
      calls.push(span);
      for (const id of above) if (this.spans.has(id) && !below.get(id)?.push(span)) below.set(id, [span]);
    }
    return calls;
  }

  /** Two instrumentations can each write a span for one response, with neither inside the other. */
  private withoutTwins(calls: readonly Span[]): Span[] {
    const seen = new Map<string, Span>();
    return calls.filter((call) => {
      if (!call.responseId) return true;
      const key = `${call.responseId} ${outputOf(call)} ${inputOf(call)}`;
      const twin = seen.get(key);
      const overlaps = twin && call.start <= twin.start + (twin.seconds ?? 0) * 1000;
      if (overlaps) complete(twin, call);
      else seen.set(key, call);
      return !overlaps;
    });
  }
}
