/** What a log can show to have happened between two turns, the likeliest cause of a cache miss first. */
const CHANGES = [
  "compaction",
  "setting-changed",
  "tools-changed",
  "system-changed",
  "history-edited",
  "reasoning-dropped",
  "no-marker",
  "below-minimum",
  "beyond-look-back",
  "version-changed",
  "mode-changed",
  "skill-loaded",
  "retry",
  "sub-agent",
  "unchanged",
] as const;

export type ChangeBeforeTurn = (typeof CHANGES)[number];

/** Collects what happens before a conversation's next turn. */
export class Changes {
  private readonly settings = new Map<string, { change: ChangeBeforeTurn; sent?: unknown; current: unknown }>();
  private rank: number = CHANGES.length;

  note(change: ChangeBeforeTurn): void {
    this.rank = Math.min(this.rank, CHANGES.indexOf(change));
  }

  /** A setting that is changed and changed back before a turn has not changed. */
  set(change: ChangeBeforeTurn, name: string, value: unknown): void {
    if (value == null) return;
    const current = typeof value === "object" ? JSON.stringify(value) : value;
    const setting = this.settings.get(name);
    if (setting) setting.current = current;
    else this.settings.set(name, { change, current });
  }

  /** The weightiest change since the last call. */
  take(): ChangeBeforeTurn | undefined {
    for (const setting of this.settings.values()) {
      if (setting.sent !== undefined && setting.sent !== setting.current) this.note(setting.change);
      setting.sent = setting.current;
    }
    const change = CHANGES[this.rank];
    this.rank = CHANGES.length;
    return change;
  }
}
