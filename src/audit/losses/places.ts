import { win32 } from "node:path";
import { distinct } from "../../group.js";
import type { Cut } from "../../probes/mining/cuts.js";
import type { Item } from "../../probes/mining/items.js";
import { saidText, stringsOf } from "../../probes/mining/text.js";
import { oneLine, plural } from "../../text/format.js";
import { type Action, actionOf, hasFailed, resultText } from "./actions.js";
import { WorkingTree } from "./working-tree.js";

/** The gravest first. */
export const PLACE_KINDS = ["edits-discarded", "edit-repeated", "failure-repeated", "wrong-path"] as const;
export type PlaceKind = (typeof PLACE_KINDS)[number];

/** Something that the agent did after a point, and that may mean it had forgotten what came before. */
export interface Place {
  kind: PlaceKind;
  /** Of the call. */
  line: number;
  /** What it undoes, repeats or overlooks from before the point. */
  earlierLine: number;
  sentence: string;
}

/** A call, by its result's place among the items. */
interface Mark {
  place: number;
  line: number;
  file: string;
}

/** A call that is a place to look for any cut that folds one of `earlier`. */
interface Suspect {
  kind: PlaceKind;
  line: number;
  earlier(cut: Cut): Mark[];
  sentence(first: Mark, all: readonly Mark[]): string;
}

/** A shorter change, such as a renamed word, is often made more than once on purpose. */
const SHORTEST_CHANGE = 40;
const COMPARED_CHARS = 2000;
const SHOWN_CHARS = 60;
const NO_SUCH_FILE = /no such file|(?:file|path) (?:does not exist|not found)|cannot find the (?:file|path)/i;
/** As in `cat: src/a.ts: No such file or directory`. */
const MISSING_IN_SHELL = /([^\s:'"`]{1,300})'?: No such file/;
/** The user or the agent's own rules stopped the call, so its failure says nothing about the call itself. */
const STOPPED =
  /doesn't want to|was rejected|interrupted by|permission to use|sibling tool call|not been read yet|modified since read/i;
const ASKS_TO_DISCARD = /\b(?:revert|roll ?back|undo|discard|throw away|start over)\b/i;
/** Running one of these again after an edit is ordinary work, even if it still fails. */
const CHECKS_THE_CODE = /test|spec|lint|build|check|compile|\b(?:tsc|make|vet|jest|mypy|ruff|cargo|node|python3?)\b/i;
/** Agents keep their plans and notes outside the repository, where git cannot discard them. */
const OUTSIDE_GIT = /[/\\]\.claude[/\\](?:plans|projects)[/\\]/;
/** What differs between two runs that fail in the same way. */
const VOLATILE = /^Chunk ID:.*|\d+(?:\.\d+)?/gm;

const nameOf = (path: string): string => win32.basename(path);
const folderOf = (path: string): string => nameOf(win32.dirname(path));

/** The name of each folder that a text puts a file of this name in. */
function foldersOf(name: string, text: string): string[] {
  const folders: string[] = [];
  for (let at = text.indexOf(name); at !== -1; at = text.indexOf(name, at + name.length)) {
    const folder = /([\w.@-]*\w)[/\\]$/.exec(text.slice(Math.max(0, at - 100), at))?.[1];
    if (folder && !/\w/.test(text[at + name.length] ?? "")) folders.push(folder);
  }
  return folders;
}

/** Follows a log's calls once, and then finds the places after any cut. */
export class PlaceIndex {
  readonly #items: readonly Item[];
  readonly #suspects = new Map<number, Suspect[]>();
  readonly #tree = new WorkingTree<Mark>();
  readonly #changes = new Map<string, Mark>();
  readonly #failures = new Map<string, Mark & { error: string; edits: number }>();
  #edits = 0;

  constructor(items: readonly Item[]) {
    this.#items = items;
    const seen = new Set<Item["entry"]>();
    let prompt = "";
    for (const [place, item] of items.entries()) {
      // What a compaction kept stands among the items twice, and happened once.
      if (seen.has(item.entry)) continue;
      seen.add(item.entry);
      if (item.entry.kind === "prompt" && item.entry.message) prompt = saidText(item.entry.message);
      if (!item.answers) continue;
      const action = actionOf(item.answers);
      const mark = { place, line: item.answers.line, file: action.reads ?? action.edits[0] ?? "" };
      const call = `${item.answers.name} ${(action.script || stringsOf(item.answers.input)).slice(0, COMPARED_CHARS)}`;
      const error = hasFailed(item) ? resultText(item).slice(0, COMPARED_CHARS) : undefined;
      if (error === undefined) this.#succeeded(call, action, mark);
      else if (STOPPED.test(error)) continue;
      else this.#failed(call, action, mark, error);
      const discarded = this.#tree.run(action.script, error !== undefined);
      if (discarded.length > 0 && !ASKS_TO_DISCARD.test(prompt.slice(0, COMPARED_CHARS)))
        this.#discarded(mark, discarded);
    }
  }

  /** What the agent could still see, because it was kept, does not count as before the cut. */
  after(cut: Cut): Place[] {
    const { from, keptFrom, at, end } = cut;
    const kept = new Set(this.#items.slice(keptFrom, at).map(({ entry }) => entry));
    const wasFolded = ({ place }: Mark): boolean =>
      place >= from && place < keptFrom && !kept.has((this.#items[place] as Item).entry);
    const places: Place[] = [];
    for (let place = at; place < end; place++) {
      for (const { kind, line, earlier, sentence } of this.#suspects.get(place) ?? []) {
        const marks = earlier(cut).filter(wasFolded);
        const [first] = marks;
        if (first) places.push({ kind, line, earlierLine: first.line, sentence: sentence(first, marks) });
      }
    }
    return places;
  }

  #note({ place, line }: Mark, suspect: Omit<Suspect, "line">): void {
    this.#suspects.set(place, [...(this.#suspects.get(place) ?? []), { line, ...suspect }]);
  }

  #succeeded(call: string, { edits, change }: Action, mark: Mark): void {
    this.#failures.delete(call);
    for (const file of edits) if (!OUTSIDE_GIT.test(file)) this.#tree.edit({ ...mark, file });
    this.#edits += edits.length;
    if (change.length < SHORTEST_CHANGE) return;
    const identity = `${mark.file} ${change.length} ${change.slice(0, COMPARED_CHARS)} ${change.slice(-COMPARED_CHARS)}`;
    const earlier = this.#changes.get(identity);
    this.#changes.set(identity, mark);
    if (!earlier) return;
    this.#note(mark, {
      kind: "edit-repeated",
      earlier: () => [earlier],
      sentence: ({ line }) => `The agent made the same edit to ${nameOf(mark.file)} as at line ${line}.`,
    });
  }

  #failed(call: string, { target }: Action, mark: Mark, text: string): void {
    const error = text.replace(VOLATILE, "");
    const earlier = this.#failures.get(call);
    this.#failures.set(call, { ...mark, error, edits: this.#edits });
    const triesAFix = earlier?.edits !== this.#edits && CHECKS_THE_CODE.test(target);
    if (earlier?.error === error && !triesAFix) {
      this.#note(mark, {
        kind: "failure-repeated",
        earlier: () => [earlier],
        sentence: ({ line }) =>
          `The agent tried \`${oneLine(target, SHOWN_CHARS)}\` again, and it failed as at line ${line}.`,
      });
    }
    const missing = NO_SUCH_FILE.test(text) && (mark.file || MISSING_IN_SHELL.exec(text)?.[1]);
    if (!missing || !nameOf(missing).includes(".")) return;
    this.#note(mark, {
      kind: "wrong-path",
      earlier: (cut) => this.#elsewhere(missing, cut),
      sentence: ({ line }) => `The agent looked for ${nameOf(missing)} in the wrong folder. Line ${line} has its path.`,
    });
  }

  /** Where the folded part last gave a file's path. A name that many folders have, such as `index.ts`, is no sign. */
  #elsewhere(missing: string, { from, keptFrom }: Cut): Mark[] {
    const mentions = this.#items.slice(from, keptFrom).flatMap((item, index) => {
      const folders = foldersOf(nameOf(missing), resultText(item));
      return folders.map((folder) => ({ place: from + index, line: item.entry.line, file: missing, folder }));
    });
    const folders = distinct(mentions.map(({ folder }) => folder));
    return folders.length === 1 && folders[0] !== folderOf(missing) ? mentions.slice(-1) : [];
  }

  #discarded(mark: Mark, edits: Mark[]): void {
    this.#note(mark, {
      kind: "edits-discarded",
      earlier: () => edits,
      sentence: ({ file, line }, all) => {
        const others = distinct(all.map((edit) => edit.file)).length - 1;
        const more = others > 0 ? ` and ${plural(others, "other file")}` : "";
        return `The agent discarded its uncommitted edits to ${nameOf(file)} (line ${line})${more}.`;
      },
    });
  }
}
