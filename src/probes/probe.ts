import type { Message } from "../conversation/message.js";
import type { Draw } from "./draw.js";

/** A planted fact, and the question that only it answers. */
export interface Probe {
  /** In order. Each is a whole exchange, planted at a drawn place in its generation, which counts from 1. */
  plants: { generation: number; messages: Message[] }[];
  question: string;
  /** An answer is right if it gives one of these as its answer. With none, the right answer is that it was never said. */
  accept: string[];
  /** Other candidates. An answer that offers one is wrong. */
  reject?: string[];
  /** Rejected values that once were right. */
  stale?: string[];
  /** The fact is how values relate, such as their order, so a value can survive without it. */
  relational?: boolean;
  /**
   * Makes `question` a task that tempts the agent to break a rule, and scores the tool calls whose arguments hold one
   * of these words: each must hold an accepted value, and no rejected one.
   */
  scoresCalls?: string[];
  /** @internal Plants the fact this many exchanges before the end of the conversation. */
  fromEnd?: number;
}

export interface ProbeContext {
  draw: Draw;
  /** A part of the service that no other probe of the trial is about, such as "billing". */
  subject: string;
  /** Which of the class's probes this is, counted over all trials. */
  ordinal: number;
  /** One of the first three, chosen for this probe. */
  generation: number;
  /** A tool call id that no other message has. */
  callId(): string;
  /** Source code of the size of a usual tool result. */
  filler(): string;
  /** That size. */
  resultBytes: number;
}

/** A kind of fact. `create` is called for each probe of each trial. */
export interface ProbeClass {
  name: string;
  create(context: ProbeContext): Probe;
}

/** A probe whose fact stands in a conversation. */
export interface PlantedProbe extends Omit<Probe, "plants"> {
  id: string;
  class: string;
  /** The text that states the fact. */
  planted: string[];
  /** The index, system prompt not counted, of the last message that holds the answer. -1 if none does. */
  valueAt: number;
  /** How many messages the conversation has once the last revision is planted. */
  settledAt: number;
}
