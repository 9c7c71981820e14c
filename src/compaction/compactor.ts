import type { Json, Message, ToolSpec } from "../conversation/message.js";
import type { Model, RequestOptions } from "../models/model.js";
import type { CompactorTool } from "./own-tools.js";
import type { SummaryWording } from "./prompts.js";

export interface CompactorInput {
  /** The context, system prompt first. Do not change it in place. */
  messages: readonly Message[];
  /** The tools that the next turn would send. */
  tools: readonly ToolSpec[];
  /** The reasoning level, tool choice and cache key that the next turn would send. */
  options: RequestOptions;
  /** The model to summarise with. Its calls are metered, recorded and replayed. */
  model: Model;
  /** The most tokens that a request may hold, its output budget included. */
  window: number;
  /** The size to get the messages under, in tokens. */
  target: number;
  /** What this compactor returned as `state` the last time in this trial. */
  state: Json | undefined;
  signal: AbortSignal;
  /**
   * The path of a folder that starts empty and lasts for one conversation. The reader can read and search it.
   * foldcheck always gives one. It is optional for a test of yours that builds an input by hand.
   */
  workspace?: string;
  /** @internal The fixture was recorded when a command was told of no workspace, and returned tools were ignored. */
  beforeWorkspaces?: boolean;
  /** @internal The prompts of the run's generator, for the built-in summarisers. */
  wording?: SummaryWording;
  /** @internal Under generator 1, a command and the gateway send only what they did when it was released. */
  firstGateway?: boolean;
  /** @internal Before generator 3, the gateway counts no tokens, lists no models and keeps no responses. */
  plainGateway?: boolean;
  /** @internal Under generators 1 and 2, an image in a client's request or in the result is only its placeholder. */
  placeholdersOnly?: boolean;
}

export interface Compacted {
  messages: readonly Message[];
  /** Handed back on the next call, even when this one changed no message. */
  state?: Json;
  /** Merged into the options of every later request. */
  options?: RequestOptions;
  /** Offered to the agent until a later fold returns others. */
  tools?: readonly (CompactorTool | ToolSpec)[];
}

/** Returning nothing, or the same messages, declines the fold. */
export type CompactorOutput = Compacted | readonly Message[] | undefined | null;

/** A function from a context to a smaller one. Reports and fixtures know it by its function name. */
export type Compactor = (input: CompactorInput) => CompactorOutput | Promise<CompactorOutput>;

/** The same compactor under the name that reports and fixtures will use. */
export function named(name: string, compactor: Compactor): Compactor {
  return Object.defineProperty((input: CompactorInput) => compactor(input), "name", { value: name });
}

/** The name of a compactor, or of a built-in one that is given by its name. */
export function compactorName(compactor: Compactor | string): string {
  return typeof compactor === "string" ? compactor : compactor.name || "custom";
}
