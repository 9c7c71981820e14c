import { posix } from "node:path";
import { z } from "zod";
import { QUERY_SCHEMA, searchTexts } from "../agent/search.js";
import { type Tool, toolSpec } from "../agent/tool.js";
import { filesIn } from "../agent/workspace.js";
import { fullTextOf, isObject, type ToolSpec } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import type { AgentConversation } from "../subjects/agent/conversation.js";
import { Errand } from "../subjects/agent/errand.js";
import type { AgentFold } from "../subjects/agent/folds.js";
import { pathOutside, readOnlySpecs } from "../subjects/agent/read-only.js";
import type { AgentSubject } from "../subjects/agent/subject.js";
import { type Masker, maskStrings } from "../trials/masks.js";
import { storedByAgent, withWorkspace } from "./agent-store.js";
import { filesLedTo, type Stored, WORKSPACE } from "./stored.js";

/** What a fold of an agent left outside its context, and the tools that fetch it. */
export interface AgentStore {
  stored?: Stored;
  fetchTools: readonly Tool[];
}

const READ_FILE = toolSpec("read_file", "Read a file.", z.object({ path: z.string() }));
const SEARCH_FILES = toolSpec("search_files", "Search the files for some words.", QUERY_SCHEMA);
const PATH_LIKE = /[\w./~@+-]*\w/g;
const NO_RESULT = "The agent gave no result for this call.";

/** An agent may have a tool of the same name, and the model then follows that one's schema. */
function argumentOf(input: unknown, field: RegExp): string {
  const [, value] = Object.entries(isObject(input) ? input : {}).find(([name]) => field.test(name)) ?? [];
  if (typeof value !== "string") throw new Error("Invalid arguments.");
  return value;
}

/** `read_file` and `search_files`, on a copy of what the agent wrote in its working folder. */
function workspaceTools(files: Stored["files"], shownFolder: string): Tool[] {
  async function read(input: unknown): Promise<string> {
    const path = argumentOf(input, /path|file/i);
    // Some agents write a path from the root of their working folder.
    const inside = path.startsWith(`${shownFolder}/`) ? path.slice(shownFolder.length) : path;
    const text = files.get(posix.normalize(inside.replace(/^\/+/, "")));
    if (text === undefined) throw new Error(`${path} is not a file that the agent wrote in its working folder.`);
    return text;
  }
  return [
    { ...READ_FILE, run: read },
    { ...SEARCH_FILES, run: async (input) => searchTexts(files, argumentOf(input, /query|pattern|regex/i)) },
  ];
}

/** A recorded call names the file of the run that recorded it. This finds the one that the masks take for the same. */
function withCurrentNames(tool: Tool, context: string, mask: Masker): Tool {
  function current(text: string): string {
    if (mask(text) === text || context.includes(text)) return text;
    return context.match(PATH_LIKE)?.find((path) => mask(path) === mask(text)) ?? text;
  }
  return { ...tool, run: (input) => tool.run(maskStrings(input, current)) };
}

/** Lets a reader fetch what a whole agent had stored at each of its folds, once the scripted turns are over. */
export class AgentRecovery {
  readonly #agent: AgentConversation;
  readonly #subject: AgentSubject;
  readonly #mask: Masker;
  readonly #note: (text: string) => void;
  readonly #stored = new WeakMap<AgentFold, Stored>();
  #last: Stored | undefined;

  constructor(agent: AgentConversation, subject: AgentSubject, mask: Masker, note: (text: string) => void) {
    this.#agent = agent;
    this.#subject = subject;
    this.#mask = mask;
    this.#note = note;
  }

  /** Refuses a named tool before any summary is paid for. */
  checkTools(): void {
    const { tools = [] } = this.#agent.history.last;
    const { readOnlyTools = [] } = this.#subject;
    const found = readOnlySpecs(readOnlyTools, tools);
    const missing = readOnlyTools.find((name) => found.every((tool) => tool.name !== name));
    if (missing === undefined) return;
    const offered = tools.map(({ name }) => name).join(", ");
    throw new InputError(`readOnlyTools names ${missing}, which the agent does not offer. It offers ${offered}.`);
  }

  /** Reads the working folder while it is as the fold left it. */
  async noteFold(fold: AgentFold): Promise<void> {
    this.#last = await storedByAgent(fold, this.#agent.scratch, this.#last);
    this.#stored.set(fold, this.#last);
  }

  /** To be called when the fold's turn has ended, since only then has the agent saved its own state. */
  async storeOf(fold: AgentFold): Promise<AgentStore> {
    const { scratch } = this.#agent;
    const stored = this.#stored.get(fold) ?? this.#last;
    if (!stored) return { fetchTools: [] };
    const files = new Map([...stored.files].map(([path, text]) => [path, scratch.anonymise(text)]));
    const named = readOnlySpecs(this.#subject.readOnlyTools ?? [], fold.tools);
    const restore = named.length > 0 ? scratch.snapshot() : undefined;
    const own = restore ? named.map((spec) => this.#throughAgent(spec, restore)) : [];
    const standard = files.size > 0 ? workspaceTools(files, scratch.anonymise(scratch.workspace)) : [];
    const tools = [...own, ...standard.filter(({ name }) => own.every((tool) => tool.name !== name))];
    const context = fold.messages.map(fullTextOf).join("\n");
    return {
      stored: { ...stored, files: await this.#reachable(fold, files, own.length > 0) },
      fetchTools: tools.map((tool) => withCurrentNames(tool, context, this.#mask)),
    };
  }

  /** The files that count as a store when a loss is traced. An agent's log or lock file, which nothing names, is none. */
  async #reachable(fold: AgentFold, files: Stored["files"], hasOwnTools: boolean): Promise<Stored["files"]> {
    const { scratch } = this.#agent;
    const context = withWorkspace(fold, scratch, WORKSPACE).messages.map(fullTextOf).join("\n");
    const named = (all: Stored["files"]): [string, string][] =>
      filesLedTo(all, context, { byWorkspace: false }).map((path) => [path, all.get(path) ?? ""]);
    if (!hasOwnTools) return new Map(named(files));
    const home = scratch.anonymise(scratch.home);
    const atHome = [...(await filesIn(scratch.home))].map(([path, text]) => [`${home}/${path}`, text] as const);
    return new Map([...files, ...atHome.filter(([path]) => context.includes(path))]);
  }

  /** Each call finds the agent as it was after the fold, so that no call depends on another or on their order. */
  #throughAgent(spec: ToolSpec, restore: () => void): Tool {
    const { scratch } = this.#agent;
    const rooted = this.#subject.tool?.template?.includes('"/{{path}}') === true;
    const run = async (input: unknown): Promise<string> => {
      const outside = pathOutside(spec.name, input, scratch, rooted);
      if (outside !== undefined) throw new Error(`${outside} is outside the workspace.`);
      const errand = new Errand(spec.name, maskStrings(input, scratch.locate));
      const problem = await this.#agent.runErrand(errand, restore).catch((error) => ({ message: messageOf(error) }));
      if (errand.result?.isError) throw new Error(errand.result.content);
      if (errand.result) return errand.result.content;
      const [cause = ""] = problem?.message.split("\n") ?? [];
      this.#note(`The agent gave no result for a call of ${spec.name}, so recovery may be too low. ${cause}`.trim());
      throw new Error(NO_RESULT);
    };
    return { ...spec, run, timesItself: true };
  }
}
