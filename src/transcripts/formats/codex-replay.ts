const TIME_ORDERED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;
/** A child that stamps its parent's history afresh writes it in one burst. */
const LONGEST_GAP_MS = 1000;

/** Finds where the history ends that a Codex fork or sub-agent copied from its parent. It may have copied none. */
export class CodexReplay {
  over = false;
  private latest: number;
  private keepsTimes = false;

  constructor(
    private readonly sessionId: string,
    private readonly startedAt: number,
  ) {
    this.latest = startedAt;
  }

  follow(turnId: unknown, at: number = this.latest): void {
    if (this.over) return;
    this.keepsTimes ||= at < this.startedAt - LONGEST_GAP_MS;
    // Ids start with their time, so the child's own turns are those whose id sorts after the session's.
    if (typeof turnId === "string" && TIME_ORDERED_ID.test(turnId) && TIME_ORDERED_ID.test(this.sessionId)) {
      this.over = turnId.slice(0, 13) >= this.sessionId.slice(0, 13);
    } else this.over = at - this.latest > (this.keepsTimes ? 0 : LONGEST_GAP_MS);
    this.latest = Math.max(this.latest, at);
  }
}
