import { promptTokens } from "../models/usage.js";
import { hashOf, IdIndex } from "../transcripts/id-index.js";
import type { Log, Request } from "../transcripts/log.js";

/** A response's row holds the figures of `billedIn`, and then whether it was a turn. Objects would take far more memory. */
const [WAS_TURN, ROW] = [6, 7];

function billedIn([
  uncachedInput = 0,
  cacheRead = 0,
  cacheWrite = 0,
  output = 0,
  longWrite,
  searches,
]: number[]): Request["billedElsewhere"] {
  return { usage: { uncachedInput, cacheRead, cacheWrite, output }, longWrite, searches };
}

/** A format without ids has the millisecond of each call, which a copy keeps. */
function keyOf({ key, at, model, usage }: Request): number | undefined {
  return key ?? (at === undefined ? undefined : hashOf(`${at} ${model} ${promptTokens(usage)} ${usage.output}`));
}

/** Remembers what the files so far were billed for, since resuming, forking and sub-agents copy responses. */
export class BilledOnce {
  private readonly index = new IdIndex();
  private readonly rows: number[] = [];
  private readonly totals = new Set<string>();

  /** Marks what an earlier log held too. A copy can be more complete, and is then billed for the rest. */
  mark(log: Log): void {
    const earlier = this.rows.length;
    for (const request of log.requests) this.markRequest(request, earlier);
    for (const entry of log.entries) {
      if (entry.kind !== "turn" || !entry.request) continue;
      const row = this.index.get(keyOf(entry.request) ?? 0);
      if (row === undefined) continue;
      // What another file showed only beside its conversation, as in a progress line, is this one's turn.
      if (row < earlier && this.rows[row + WAS_TURN]) entry.copy = true;
      this.rows[row + WAS_TURN] = 1;
    }
    if (log.requests.length > 0 || !log.costUsd) return;
    const total = `${log.costUsd} ${log.entries.length}`;
    if (this.totals.has(total)) log.costUsd = 0;
    this.totals.add(total);
  }

  private markRequest(request: Request, earlier: number): void {
    const key = keyOf(request);
    if (key === undefined) return;
    const { rows } = this;
    const { uncachedInput, cacheRead, cacheWrite, output } = request.usage;
    const figures = [uncachedInput, cacheRead, cacheWrite, output, request.longWrite ?? 0, request.searches ?? 0];
    const row = this.index.get(key);
    if (row === undefined) {
      this.index.set(key, rows.push(...figures, 0) - ROW);
      return;
    }
    if (row >= earlier) return;
    request.billedElsewhere = billedIn(rows.slice(row, row + WAS_TURN));
    figures.forEach((figure, at) => {
      rows[row + at] = Math.max(figure, rows[row + at] ?? 0);
    });
  }
}
