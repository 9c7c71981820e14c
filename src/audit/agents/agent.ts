import type { Lifetime } from "../../cache/prompt.js";

/** Text that a user adds to one of an agent's files. foldcheck never writes it. */
export interface Setting {
  /** The agent, by the `format` of its logs. */
  agent: string;
  /** The release that it was confirmed on. */
  version: string;
  file: string;
  text: string;
}

export type FileText = Pick<Setting, "file" | "text">;

/** A model that the logs show the agent using. */
export interface UsedModel {
  provider: string | undefined;
  model: string;
  /** The longest prompt in the logs. */
  peakTokens: number;
}

/** What is known of an agent. `examples/agents/confirm.mjs` runs each setting on the release named here. */
export interface Agent {
  title: string;
  version: string;
  /** After a compaction, it refuses to edit a file until the file has been read again. */
  readsBeforeEdit?: boolean;
  /** A request for a summary holds the `whole` prompt, or only the `folded` messages, with each result clipped. */
  summaryRequest: { sends: "whole" | "folded"; cached?: boolean; resultTokens?: number };
  /** What a compaction keeps word for word, for logs that hold no compaction to measure. */
  tailTokens: number;
  /** The lowest size at which it can be told to compact. */
  lowestTrigger?: number;
  /** Says why the numbers in a trigger's setting are not the trigger itself. */
  triggerNote?: string;
  /** Each of these is missing, or gives nothing, where no setting was confirmed. */
  trigger?(tokens: number, models: readonly UsedModel[]): FileText[];
  lifetime?(lifetime: Lifetime): FileText[];
  instruction?(text: string, models: readonly UsedModel[]): FileText[];
}
