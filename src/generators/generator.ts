import type { SummaryWording } from "../compaction/prompts.js";
import type { SummariserOptions } from "../compaction/sizes.js";
import type { Message, ToolSpec } from "../conversation/message.js";
import type { Draw } from "../probes/draw.js";
import type { ValueKind } from "../probes/mining/values.js";
import type { Planting } from "../probes/plant.js";
import type { ProbeClass } from "../probes/probe.js";
import type { Scorer } from "../probes/score.js";
import type { ContinuationTask } from "../probes/task.js";

export const SCALES = ["small", "medium", "full"] as const;
export type Scale = (typeof SCALES)[number];

type SummaryBudgets = Pick<SummariserOptions, "summaryTokens" | "sliceSummaryTokens" | "sliceTokens" | "tailTokens">;

/** A conversation that grows a generation at a time. */
export interface GrowthSizes extends SummaryBudgets {
  gens: number;
  /** In place of `gens` for a compactor that triggers itself: enough to pass the window, so that a fold falls due. */
  selfTriggerGens?: number;
  rounds: number;
  resultBytes: number;
  probesPerClass: number;
  window: number;
  target: number;
}

/** The defaults of the scenarios' options, at one scale. */
export interface ScaleSizes {
  answerTokens: number;
  growth: GrowthSizes;
  survival: { trials: number; reportAt: readonly number[] };
  strategies: SummaryBudgets & { transcript: string; sliceTokens: number; probesPerClass: number; resultBytes: number };
  comprehension: { trials: number; paddingLines: number; window: number; recentKeep: number; maxSteps: number };
  coldRestart: SummaryBudgets & { rounds: number; resultBytes: number };
  inContextCache: SummaryBudgets & { files: number; lines: number };
}

/** What the scenarios' made-up user and agent say. */
export interface Prompts {
  agentRole: string;
  /** Stands before each probe's question. */
  answering: string;
  /** The same where the compactor has stored things. It neither tells the reader to fetch them nor forbids that. */
  answeringWithTools: string;
  acknowledge: string;
  coldRestart: { seed: string; seedReply: string; resume: string };
  inContextCache: { question: string; reply: string; followUp: string; callTool(path: string): string };
  comprehension: {
    file: string;
    constant: string;
    request: string;
    reply: string;
    smallTalk: readonly (readonly [question: string, answer: string])[];
    question: string;
  };
}

/** How `hindsight` cuts logs at one scale. */
export interface HindsightSizes {
  /** How many to draw: on the simulator, and on a model by its price, so that a run fits the default budget. */
  cuts: Record<"simulated" | "cheap" | "dear", number>;
  cutTokens: number;
  turnsApart: number;
  fewestTurns: number;
  fewestValues: number;
  questions: number;
  target: number;
  answerTokens?: number;
  summaries?: SummaryBudgets;
}

export interface HindsightDesign {
  sample: string;
  /** For a log that lacks its system prompt. */
  agentRole: string;
  question(kind: ValueKind, blankedLine: string): string;
  sizes: Record<Scale, HindsightSizes>;
}

/** The sizes of `continuation` at one scale. */
export interface ContinuationSizes {
  trials: number;
  gens: number;
  /** The rounds of filler before each fold, and between two exchanges of a task's history. */
  rounds: number;
  roundsBetween: number;
  resultBytes: number;
  window: number;
  target: number;
  steps: number;
  answerTokens: number;
  summaries: SummaryBudgets;
  /** A local model has to call a tool in each reply. */
  forcesCalls?: boolean;
}

export interface ContinuationDesign {
  agentRole: string;
  finish: { name: string; description: string; result: string };
  /** The filler's tool, and what is said around a call of it. */
  review: { name: string; description: string; request(path: string): string; reply: string; missing: string };
  /** For an exchange that has no reply of its own. */
  reply: string;
  /** What a task's choices are called. */
  names: readonly string[];
  tasks: readonly ContinuationTask[];
  sizes: Record<Scale, ContinuationSizes>;
}

/** The text between the facts. */
export interface Filler {
  code(draw: Draw, bytes: number): string;
  lines(draw: Draw, count: number): string[];
  path(draw: Draw): string;
  readRound(callId: string, path: string, content: string): Message[];
  /** One exchange of a growing conversation. */
  round(draw: Draw, callId: string, bytes: number): Message[];
}

/**
 * All that decides the bytes of a scenario's requests. A fixture matches on those bytes, so a released generator is
 * never edited: a change goes into a new one.
 */
export interface ScenarioGenerator {
  version: number;
  prompts: Prompts;
  summaries: SummaryWording;
  tools: { readFile: ToolSpec; runCommand: ToolSpec };
  filler: Filler;
  probeClasses: readonly ProbeClass[];
  scorer: Scorer;
  planting: Planting;
  sizes: Record<Scale, ScaleSizes>;
  /** Missing in a generator that is older than that scenario. */
  hindsight?: HindsightDesign;
  /** Likewise. Such a generator runs the first design. */
  continuation?: ContinuationDesign;
  /** The rounds of a generation, where the user has set other sizes than the scale's and left this one open. */
  roundsFor(sizes: GrowthSizes): number;
  /** The controls of one conversation share a cached prefix across compactors and runs: their cost is no finding. */
  sharesControls: boolean;
  /** A variable applies to a scenario that is not given the option. If not, only what the eval passes on does. */
  readsVariables: boolean;
  /**
   * A trial's calls go through the model that the scenario was given, and calls on the test's model join the running
   * trial. If not, a wrapper is passed by, and such calls are the test's own.
   */
  routesCalls: boolean;
  /** Thinking gets output tokens on top of a call's budget. If not, the two share it. */
  addsThinkingRoom?: boolean;
  /** An image or file in a log or in a client's request goes on to the model. If not, only its placeholder does. */
  sendsAttachments?: boolean;
  /** How it reads a user's log. Without this, a log reads as it did in the releases. */
  logReading?: { exactContext: boolean; keepAttachments: boolean };
}
