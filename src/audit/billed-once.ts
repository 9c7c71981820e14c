import { promptTokens, USAGE_PARTS, type Usage } from "../models/usage.js";
import { hashOf, IdIndex } from "../transcripts/id-index.js";
import type { Log, Request } from "../transcripts/log.js";

/** A response's row holds the four parts of its usage, and then these. */
const [LONG_WRITE, SEARCHES, WAS_TURN, ROW] = [4, 5, 6, 7];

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
    const figures = [...USAGE_PARTS.map((part) => request.usage[part]), request.longWrite ?? 0, request.searches ?? 0];
    const row = this.index.get(key);
    if (row === undefined) {
      this.index.set(key, rows.push(...figures, 0) - ROW);
      return;
    }
    if (row >= earlier) return;
    const usage = Object.fromEntries(USAGE_PARTS.map((part, at) => [part, rows[row + at]])) as unknown as Usage;
    request.billedElsewhere = { usage, longWrite: rows[row + LONG_WRITE], searches: rows[row + SEARCHES] };
    figures.forEach((figure, at) => {
      rows[row + at] = Math.max(figure, rows[row + at] ?? 0);
    });
  }
}
