import { Changes } from "../changes.js";
import { isSaid, type LogEntry, type LoggedTurn } from "../log.js";
import { Tree } from "../tree.js";

/** What a line adds to the history. The lines of one response all hold the same turn. */
export type LineEntries = LogEntry | LogEntry[] | undefined;

/** How many lines back the parent of a line that was written late is looked for. */
const LATEST_NOTICE = 500;

function entriesOf(line: LineEntries): LogEntry[] {
  return Array.isArray(line) ? line : line ? [line] : [];
}

/** The lines of Claude Code's main conversation, or those of its sub-agents. */
export class ClaudeThread {
  readonly tree = new Tree<LineEntries>();
  readonly changes = new Changes();
  /** The last line with a message. Progress lines dangle from earlier ones. */
  leaf = -1;
  /** When the latest input was written, which is when the next request starts. */
  inputAt: number | undefined;
  /** The timestamp of the latest message or progress line. A compaction that follows started then. */
  lastTime: unknown;

  /**
   * A notice can be written after the replies that followed it, and later lines then hang from the notice. This gives
   * the first of the replies that it would cut off. After a rewind there is a prompt among them, and they must go.
   */
  repliedSince(parentId: string): LoggedTurn | undefined {
    const parent = this.tree.find(parentId);
    if (parent === undefined) return undefined;
    let first: LoggedTurn | undefined;
    for (let node: number | undefined = this.leaf; node !== undefined && this.leaf - node < LATEST_NOTICE; ) {
      if (node <= parent) return node === parent ? first : undefined;
      for (const entry of entriesOf(this.tree.values[node])) {
        if (entry.kind === "prompt") return undefined;
        if (entry.kind === "turn") first = entry;
      }
      const above: number | undefined = this.tree.parentOf(node);
      node = above !== undefined && above < node ? above : undefined;
    }
    return undefined;
  }

  /** The line of the first message at or after a node. */
  lineAt(id: string): number | undefined {
    const { values } = this.tree;
    for (let node = this.tree.find(id) ?? values.length; node < values.length; node++) {
      const said = entriesOf(values[node]).find(isSaid);
      if (said) return said.line;
    }
    return undefined;
  }

  /** Parallel calls fork the tree: each result hangs from the line of its own call, beside the branch. */
  activeEntries(): LogEntry[] {
    const { tree } = this;
    const onBranch = new Uint8Array(tree.values.length);
    const besideCall = new Uint8Array(tree.values.length);
    const listed = new Map<LogEntry, boolean>();
    for (const node of tree.branch(this.leaf)) {
      onBranch[node] = 1;
      const [first] = entriesOf(tree.values[node]);
      if (first?.kind === "turn") listed.set(first, false);
    }
    const active: LogEntry[] = [];
    tree.values.forEach((line, node) => {
      const entries = entriesOf(line);
      const [first] = entries;
      if (first?.kind === "turn") {
        if (!listed.has(first)) return;
        if (!listed.get(first)) active.push(first);
        listed.set(first, true);
        besideCall[node] = 1;
        return;
      }
      if (!first || first.kind === "result") besideCall[node] = besideCall[tree.parentOf(node) ?? -1] ?? 0;
      if (onBranch[node] || besideCall[node]) for (const entry of entries) active.push(entry);
    });
    return active;
  }
}
