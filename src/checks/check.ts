import type { Profile } from "../models/profile.js";
import { commonStart } from "../strings.js";
import { formatTokens } from "../text/format.js";
import type { ObservedAgent } from "./agent/observe.js";
import type { CalibratedCompactor, FoldSeries } from "./calibrate.js";
import type { CheckedFold } from "./record.js";

/** What was seen, and what to change if the check's own advice does not fit. */
export type Fault = string | { seen: string; advice: string };

/** What the user has declared of the compactor or agent, and what was learnt of it before any check ran. */
export interface SubjectTraits
  extends Partial<
    Pick<
      CalibratedCompactor,
      "pin" | "tools" | "maxOutput" | "maxCacheLoss" | "trigger" | "onlyPrunes" | "keepsChatSignatures"
    >
  > {
  /** The lines of an agent's system prompt that change with no fold, as a clock does. */
  varyingLines?: ReadonlySet<number>;
  /** The model that an agent's folds are priced for. */
  pricing?: Profile;
}

/** What one conversation with an agent gives a check. */
export interface AgentEvidence {
  /** The folds that the check's `fault` judges. */
  folds: CheckedFold[];
  /** A fault that showed outside the folds, in the agent's other requests or in how its turn ended. */
  fault?: Fault;
  /** Why the conversation proves nothing. */
  doubt?: string;
  /** What a pass shows, where that differs from a compactor's. */
  passed?: string;
}

/** One kind of fault: how it shows in the record of a fold, and how to get such records. */
export interface Check {
  /** What a pass shows. */
  passed: string;
  /** What to change after a failure. */
  advice: string;
  /** What is wrong with a fold, given the other folds of its series. */
  fault(
    fold: CheckedFold,
    context: { earlier: CheckedFold[]; later: CheckedFold[] } & SubjectTraits,
  ): Fault | undefined;
  /** Why the first series proves nothing, although a fold of it happened and none showed the fault. */
  unproven?(folds: CheckedFold[]): string | undefined;
  /** What the user should read after a pass. */
  remarks?(folds: CheckedFold[], traits: SubjectTraits): { note?: string; warning?: string };

  /** The folds that a compactor is put through. One that throws, with no fault found in it, is an error. */
  experiments(subject: CalibratedCompactor): FoldSeries[];
  /** Further folds of a compactor, in which this fault may show too. */
  borrowed?(subject: CalibratedCompactor): FoldSeries[];
  /** Folds of a history with images. They count as `experiments` if the user says that the agent handles images. */
  withImages?(subject: CalibratedCompactor): FoldSeries[];
  /** Skipped for a compactor that calls no model. */
  needsModel?: boolean;
  /** The folds of a compactor must be a second apart. */
  needsTime?: boolean;
  /** The conversations of an agent to judge, or why the check is skipped. By default, the one that was observed. */
  observe?(agent: ObservedAgent): string | AgentEvidence[] | AsyncIterable<AgentEvidence>;
}

export const AGENT_CALLS_NO_MODEL = "The agent calls no model to compact.";

export function tokens(count: number): string {
  return `${formatTokens(count)} tokens`;
}

const QUOTED = 140;

export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED ? `${text.slice(0, QUOTED).toWellFormed()}...` : text);
}

/** The two texts from a little before the first character in which they differ. */
export function firstDifference(one: string, other: string): string {
  const at = commonStart(one, other);
  const around = (text: string): string => JSON.stringify(text.slice(Math.max(0, at - 30), at + 40));
  return `${around(one)} against ${around(other)}`;
}
