import { assistant, type Message, toolRound, user } from "../conversation/message.js";
import type { Draw } from "./draw.js";
import { RUN_COMMAND } from "./filler.js";

/** A planted fact, and the question that only it answers. */
export interface Probe {
  /** In order. Each is a whole exchange, planted at a drawn place in its generation, which counts from 1. */
  plants: { generation: number; messages: Message[] }[];
  question: string;
  /** An answer is right if it holds one of these as whole words. With none, the right answer is that it was never said. */
  accept: string[];
  /** An answer that holds one of these is wrong, whatever else it holds. */
  reject?: string[];
  /** Rejected values that once were right. */
  stale?: string[];
  /** The fact is how values relate, such as their order, so a value can survive without it. */
  relational?: boolean;
}

export interface ProbeContext {
  draw: Draw;
  /** A part of the service that no other probe of the trial is about, such as "billing". */
  subject: string;
  /** Which of the class's probes this is, counted over all trials. */
  ordinal: number;
  /** One of the first three, drawn for this probe. */
  generation: number;
  /** A tool call id that no other message has. */
  callId(): string;
  /** Source code of the size of a usual tool result. */
  filler(): string;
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

/** The reply never repeats the fact, so that each value stands once. */
export function told(text: string): Message[] {
  return [user(text), assistant("Understood.")];
}

export function ran(
  context: ProbeContext,
  run: { ask: string; command: string; output: string; failed?: boolean; reply?: string },
): Message[] {
  const call = { id: context.callId(), name: RUN_COMMAND.name, input: { command: run.command } };
  const result = { content: run.output, ...(run.failed && { isError: true }) };
  return [user(run.ask), ...toolRound(call, result), assistant(run.reply ?? "Done.")];
}
