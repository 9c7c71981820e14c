import { assistant, type Message, toolRound, user } from "../../conversation/message.js";
import type { ProbeContext } from "../../probes/probe.js";
import { RUN_COMMAND } from "./filler.js";

/** The reply never repeats the fact, so that each value stands once. */
export function told(text: string): Message[] {
  return [user(text), assistant("Understood.")];
}

export function ran(
  context: Pick<ProbeContext, "callId">,
  run: { ask: string; command: string; output: string; failed?: boolean; reply?: string },
): Message[] {
  const call = { id: context.callId(), name: RUN_COMMAND.name, input: { command: run.command } };
  const result = { content: run.output, ...(run.failed && { isError: true }) };
  return [user(run.ask), ...toolRound(call, result), assistant(run.reply ?? "Done.")];
}
