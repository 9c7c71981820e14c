import { existsSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { runToolCall, TOOL_TIMEOUT_MS, type Tool } from "../agent/tool.js";
import { filesIn, withWorkspaceAs } from "../agent/workspace.js";
import type { Fold } from "../compaction/fold.js";
import { contentKey } from "../conversation/compare.js";
import { fullTextOf, type Message, user } from "../conversation/message.js";
import { distinct } from "../group.js";
import { mentions } from "../probes/score.js";
import { sampleOf } from "../simulator/sample.js";
import { fieldsOf } from "../wire/body.js";
import { textsOf } from "./trace.js";

/** What the compactor holds outside the context, as one fold left it. */
export interface Stored {
  /** The text of the workspace's files, by their relative paths. */
  files: ReadonlyMap<string, string>;
  /** The compactor's own tools, from this fold or an earlier one. */
  tools: readonly Tool[];
  /** The paths in the workspace at which the context says, in the compactor's words, that something is stored. */
  pointers: readonly string[];
}

const SAYS_STORED =
  /\b(?:saved|stored|moved|written|archived|offloaded|spilled|persisted|workspace|read_file|search_files)\b|\b(?:full|whole|complete) (?:\w+ )?(?:output|result|text|history|transcript|conversation)\b/i;
/** A path with such a name is a pointer, however the line around it is worded. */
const NAMES_A_STORE = /foldcheck-workspace-|notes|history|archive|transcript|(?:result|output)s?(?![a-z])|call_/i;
/** An absolute path, or a relative one with an extension or a closing slash. A URL or a path under `~` is neither. */
const PATH =
  /(?<![\w.@+/:~-])(?:\/[\w./@+-]*\w|[\w.@+-][\w./@+-]+\.[a-z][a-z\d]{1,5}\b|[\w.@+-][\w./@+-]*\w\/(?![\w/]|\.\w))/gi;

interface StorePlaces {
  workspace: string;
  /** Where the compactor runs, and may keep a store of its own. By default, the current folder. */
  ownFolder?: string;
}

/** Lines that the compactor's code wrote. A summary's paths and the conversation's are the agent's own files. */
function ownLines({ messages, calls }: Fold, before: readonly Message[]): string[] {
  const given = new Set(before.map(contentKey));
  const replies = calls.map(({ reply }) => (reply ? fullTextOf(reply.message) : "")).join("\n");
  return messages
    .filter((message) => !given.has(contentKey(message)))
    .flatMap((message) => fullTextOf(message).split("\n"))
    .filter((line) => /\/|\.[a-z]/i.test(line) && !replies.includes(line.trim()));
}

/** A path outside the workspace, or one that stands in the compactor's own folder, is a store of its own. */
function pointersIn(fold: Fold, before: readonly Message[], { workspace, ownFolder = "." }: StorePlaces): string[] {
  const named = new Set(
    ownLines(fold, before).flatMap((line) => {
      const paths = withWorkspaceAs(line, workspace).match(PATH) ?? [];
      return paths.length > 0 && SAYS_STORED.test(line) ? paths : paths.filter((path) => NAMES_A_STORE.test(path));
    }),
  );
  const said = named.size > 0 ? [...before, ...fold.calls.flatMap(({ reply }) => reply?.message ?? [])] : [];
  const text = said.map(fullTextOf).join("\n");
  // A file may be named apart from its folder, as in "a.txt and b.txt are saved in results/".
  const folders = [...named].filter((path) => !/\.\w+$/.test(path));
  return [...named].flatMap((path) => {
    const places = [".", ...folders].map((folder) => resolve(workspace, folder, path));
    const found = places.find((place) => existsSync(place));
    const inside = relative(workspace, found ?? resolve(workspace, path));
    if (inside === "" || inside.startsWith("..")) return [];
    const isOthers = text.includes(path) || (!isAbsolute(path) && existsSync(resolve(ownFolder, path)));
    return isOthers && !found ? [] : [inside];
  });
}

/** `earlier` is what the fold before it left, whose pointers hold for as long as the context names them. */
export async function storedBy(
  fold: Fold,
  before: readonly Message[],
  { tools, earlier, ...places }: StorePlaces & { tools: readonly Tool[]; earlier?: Stored },
): Promise<Stored> {
  const standing = earlier?.pointers.filter((path) => fold.messages.some((one) => fullTextOf(one).includes(path)));
  const pointers = distinct([...(standing ?? []), ...pointersIn(fold, before, places)]);
  return { files: await filesIn(places.workspace), tools, pointers };
}

const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
/** What may not come before a path, since that path would then be the end of another. */
const STARTS = String.raw`(?<![\w-]|\w/)`;

/** Stands for the path of the workspace in a text that `filesLedTo` reads. */
export const WORKSPACE = "<workspace>";
const NAMES_WORKSPACE = /\bsearch_files\b|<workspace>\/?(?![\w/]|\.\w)/;

function namesFile(text: string, path: string): boolean {
  return text.includes(path) && new RegExp(String.raw`${STARTS}${escaped(path)}(?![\w-]|\.\w)`).test(text);
}

/** A bare word is no folder, since "results" may just as well be prose. */
function namesFolder(text: string, folder: string): boolean {
  const name = escaped(folder);
  const forms = [
    String.raw`${STARTS}${name}/(?![\w-]|\.\w)`,
    String.raw`(?:[.>]/|["'\x60]|(?:folder|directory) )${name}(?![\w/-]|\.\w)`,
    `${STARTS}${name} (?:folder|directory)`,
  ];
  return text.includes(folder) && new RegExp(forms.join("|")).test(text);
}

function foldersOf(path: string): string[] {
  const folder = dirname(path);
  return folder === "." ? [] : [folder, ...foldersOf(folder)];
}

/**
 * The files that `text` leads to: by their paths, by their folders, or through another such file, as an index is.
 * With `byWorkspace`, to name the workspace or `search_files` leads to every file.
 */
export function filesLedTo(files: Stored["files"], text: string, { byWorkspace }: { byWorkspace: boolean }): string[] {
  if (byWorkspace && NAMES_WORKSPACE.test(text)) return [...files.keys()];
  const reached = new Map([["", text]]);
  for (const [from, content] of reached) {
    const folders = new Map<string, boolean>();
    const isNamed = (folder: string): boolean =>
      folders.get(folder) ?? (folders.set(folder, namesFolder(content, folder)).get(folder) as boolean);
    for (const [path, held] of files) {
      if (reached.has(path)) continue;
      const forms = [path, relative(dirname(from), path)];
      if (forms.some((form) => namesFile(content, form)) || foldersOf(path).some(isNamed)) reached.set(path, held);
    }
  }
  return [...reached.keys()].slice(1);
}

export function holdsAnything(stored: Stored | undefined): stored is Stored {
  return stored !== undefined && (stored.files.size > 0 || stored.tools.length > 0);
}

/** The pointers that lead to no file and to no folder of files. */
export function danglingPointers({ files, pointers }: Stored): string[] {
  return pointers.filter((path) => !files.has(path) && ![...files.keys()].some((file) => file.startsWith(`${path}/`)));
}

/** The files as messages, for a finder of facts. */
export function storedFiles({ files }: Stored): Message[] {
  return [...files.values()].map(user);
}

/** What a tool gives for a text, without the copies of that text that any answer has. A failure gives nothing. */
export type LookUp = (tool: Tool, text: string) => Promise<string>;

/** The arguments with `text` as the first string, or else the first number. Required arguments come first. */
function argumentsFor({ parameters }: Tool, text: string): Record<string, unknown> | undefined {
  const required = Array.isArray(parameters.required) ? parameters.required : [];
  const fields = Object.entries(fieldsOf(parameters.properties)).map(([name, schema]) => ({
    name,
    schema: fieldsOf(schema),
  }));
  const needed = fields.filter(({ name }) => required.includes(name));
  const ofType = (among: typeof fields, types: RegExp): typeof fields =>
    among.filter(({ schema }) => !schema.enum && types.test(String(schema.type)));
  const [field] = [needed, fields].flatMap((among) => [
    ...ofType(among, /string|array/),
    ...ofType(among, /number|integer/),
  ]);
  const others = Object.fromEntries(needed.map(({ name, schema }) => [name, sampleOf(schema)]));
  if (!field) return others;
  const type = String(field.schema.type);
  if (/string|array/.test(type)) return { ...others, [field.name]: type === "array" ? [text] : text };
  return /^\d+$/.test(text) ? { ...others, [field.name]: Number(text) } : undefined;
}

/** A tool that has once run out of time is not called again, under that name. */
export function createLookUp(timeoutMs: number = TOOL_TIMEOUT_MS): LookUp {
  const hung = new Set<string>();
  const echoes = new WeakMap<Tool, number>();
  async function call(tool: Tool, text: string): Promise<string> {
    const input = argumentsFor(tool, text);
    if (!input || hung.has(tool.name)) return "";
    let settled = false;
    const run = (args: unknown): Promise<string> =>
      tool.run(args).finally(() => {
        settled = true;
      });
    const made = { type: "tool-call" as const, id: "look-up", name: tool.name, arguments: JSON.stringify(input) };
    const result = await runToolCall(made, [{ ...tool, run }], { timeoutMs });
    if (!settled) hung.add(tool.name);
    return result.isError ? "" : result.content;
  }
  return async (tool, text) => {
    const absent = "qzxv-absent";
    const count = echoes.get(tool) ?? (await call(tool, absent)).split(absent).length - 1;
    echoes.set(tool, count);
    return Array.from({ length: count }).reduce<string>((rest) => rest.replace(text, ""), await call(tool, text));
  };
}

/** Whether a reader could fetch one of `values`: from a file, or from a tool that is given the value or one of `keys`. */
export async function canFetch(
  stored: Stored,
  values: readonly string[],
  keys: readonly string[] = [],
): Promise<boolean> {
  if (textsOf(storedFiles(stored)).some((text) => mentions(text, values))) return true;
  const lookUp = createLookUp();
  for (const tool of stored.tools) {
    for (const text of [...values, ...keys]) {
      if (textsOf([user(await lookUp(tool, text))]).some((found) => mentions(found, values))) return true;
    }
  }
  return false;
}
