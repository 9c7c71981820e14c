import { type Message, systemPromptLength } from "../../conversation/message.js";
import { areSame, type Call, isCopy, replyAt, sharedLength } from "./call.js";

/** Many conversations can end in the same message, such as "Go on". Only the newest are tried. */
const MOST_TRIED = 256;

/** A call of a run. Its prompt is `system`, and then the first `length` of the run's messages. */
export interface Step extends Omit<Call, "messages"> {
  /** Its place among all the calls of the file. */
  order: number;
  system: readonly Message[];
  length: number;
}

/** Calls of which each sent the one before, its reply and more. Only the last prompt is kept: it holds the others. */
export interface Run {
  steps: Step[];
  first: Step;
  last: Step;
  messages: readonly Message[];
}

export function mayShareSession({ session: a }: Step, { session: b }: Step): boolean {
  return a === undefined || b === undefined || a === b;
}

function goesOn({ last, messages: old }: Run, step: Step, messages: readonly Message[]): boolean {
  if (!mayShareSession(last, step) || sharedLength(old, messages) < old.length) return false;
  const { reply } = last;
  return reply ? replyAt(messages, old.length).some((copy) => isCopy(copy, reply)) : areSame(last.system, step.system);
}

/** Sorts calls into runs, in the order in which they were sent. */
export class Runs {
  readonly all: Run[] = [];
  private readonly byLastMessage = new Map<Message | undefined, Run[]>();

  add({ messages: prompt = [], ...call }: Call, order: number): void {
    const start = systemPromptLength(prompt);
    const messages = prompt.slice(start);
    const step: Step = { ...call, order, system: prompt.slice(0, start), length: messages.length };
    let run = this.take(step, messages);
    if (run) {
      if (areSame(run.last.system, step.system)) step.system = run.last.system;
      run.steps.push(step);
      run.last = step;
      run.messages = messages;
    } else {
      run = { steps: [step], first: step, last: step, messages };
      this.all.push(run);
    }
    const ending = this.byLastMessage.get(messages.at(-1)) ?? [];
    if (ending.push(run) > MOST_TRIED) ending.shift();
    this.byLastMessage.set(messages.at(-1), ending);
  }

  /** Finds the run that a prompt extends, and takes it out of the index. */
  private take(step: Step, messages: readonly Message[]): Run | undefined {
    for (let length = messages.length - 1; length > 0; length--) {
      const ending = messages[length]?.role === "assistant" && this.byLastMessage.get(messages[length - 1]);
      if (!ending) continue;
      const fits = (run: Run): boolean => run.messages.length === length && goesOn(run, step, messages);
      const run = ending.findLast((one) => areSame(one.last.system, step.system) && fits(one)) ?? ending.findLast(fits);
      if (!run) continue;
      ending.splice(ending.lastIndexOf(run), 1);
      if (ending.length === 0) this.byLastMessage.delete(messages[length - 1]);
      return run;
    }
    return undefined;
  }
}
