import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { runToolCall, type Tool } from "../agent/tool.js";
import { filesIn, withWorkspaceAs } from "../agent/workspace.js";
import type { Fold } from "../compaction/fold.js";
import { contentKey } from "../conversation/compare.js";
import { fullTextOf, type Message, user } from "../conversation/message.js";
import { distinct } from "../group.js";
import { mentions } from "../probes/score.js";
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
/** An absolute path, or a relative one with an extension. A URL or a path under `~` is neither. */
const PATH = /(?<![\w.@+/:~-])(?:\/[\w./@+-]*\w|[\w.@+-][\w./@+-]+\.[a-z][a-z\d]{1,5}\b)/gi;

/** Lines that the compactor's code wrote. A summary's paths and the conversation's are the agent's own files. */
function ownLines({ messages, calls }: Fold, before: readonly Message[]): string[] {
  const given = new Set(before.map(contentKey));
  const replies = calls.map(({ reply }) => (reply ? fullTextOf(reply.message) : "")).join("\n");
  return messages
    .filter((message) => !given.has(contentKey(message)))
    .flatMap((message) => fullTextOf(message).split("\n"))
    .filter((line) => SAYS_STORED.test(line) && !replies.includes(line.trim()));
}

/** A path outside the workspace, or one that stands in the current folder, is a store of the compactor's own. */
function pointersIn(fold: Fold, before: readonly Message[], workspace: string): string[] {
  const named = new Set(ownLines(fold, before).flatMap((line) => withWorkspaceAs(line, workspace).match(PATH) ?? []));
  const said = named.size > 0 ? [...before, ...fold.calls.flatMap(({ reply }) => reply?.message ?? [])] : [];
  const text = said.map(fullTextOf).join("\n");
  return [...named].flatMap((path) => {
    const inside = relative(workspace, resolve(workspace, path));
    if (inside === "" || inside.startsWith("..")) return [];
    const isOthers = text.includes(path) || (!isAbsolute(path) && existsSync(path));
    return isOthers && !existsSync(resolve(workspace, inside)) ? [] : [inside];
  });
}

/** `earlier` is what the fold before it left, whose pointers hold for as long as the context names them. */
export async function storedBy(
  fold: Fold,
  before: readonly Message[],
  { workspace, tools, earlier }: { workspace: string; tools: readonly Tool[]; earlier?: Stored },
): Promise<Stored> {
  const standing = earlier?.pointers.filter((path) => fold.messages.some((one) => fullTextOf(one).includes(path)));
  const pointers = distinct([...(standing ?? []), ...pointersIn(fold, before, workspace)]);
  return { files: await filesIn(workspace), tools, pointers };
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

/** What a tool gives for a text in its first string argument, without the copies of that text that any answer has. */
export async function lookUp(tool: Tool, text: string): Promise<string> {
  const fields = Object.entries(fieldsOf(tool.parameters.properties));
  const [field] = fields.find(([, schema]) => fieldsOf(schema).type === "string") ?? [];
  async function call(value: string): Promise<string> {
    const input = JSON.stringify(field ? { [field]: value } : {});
    const result = await runToolCall({ type: "tool-call", id: "look-up", name: tool.name, arguments: input }, [tool]);
    return result.isError ? "" : result.content;
  }
  const absent = "qzxv-absent";
  const echoes = (await call(absent)).split(absent).length - 1;
  return Array.from({ length: echoes }).reduce<string>((rest) => rest.replace(text, ""), await call(text));
}

/** Whether a reader could fetch one of `values`: from a file, or from a tool that is given the value or one of `keys`. */
export async function canFetch(
  stored: Stored,
  values: readonly string[],
  keys: readonly string[] = [],
): Promise<boolean> {
  if (textsOf(storedFiles(stored)).some((text) => mentions(text, values))) return true;
  for (const tool of stored.tools) {
    for (const text of [...values, ...keys]) {
      if (textsOf([user(await lookUp(tool, text))]).some((found) => mentions(found, values))) return true;
    }
  }
  return false;
}
