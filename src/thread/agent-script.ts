import { isObject, type Message, type ToolCall, textOf, toolCallsOf } from "../conversation/message.js";
import { InputError } from "../errors.js";
import type { ScriptedReply, ScriptedTurn } from "../subjects/agent/script.js";

/** Relative, within the workspace, and in no need of quoting. */
const PLAIN_PATH = /^\w[\w.-]*(\/\w[\w.-]*)*$/;

/** The path of a call that only reads a file. */
function pathOf({ name, arguments: text }: ToolCall): string | undefined {
  const input: unknown = JSON.parse(text);
  const [path, ...more] = isObject(input) ? Object.values(input) : [];
  return name === "read_file" && more.length === 0 && typeof path === "string" && PLAIN_PATH.test(path)
    ? path
    : undefined;
}

/** Nothing is run: any other call is told in the reply's text, and its output is read from a file. */
function replyOf(message: Message, exchange: readonly Message[]): ScriptedReply {
  const calls = toolCallsOf(message);
  const told = calls.filter((call) => !pathOf(call)).map((call) => `I call ${call.name} with ${call.arguments}.`);
  return {
    text: [textOf(message), ...told].filter(Boolean).join("\n"),
    files: calls.map((call) => {
      const result = exchange.find((other) => other.role === "tool" && other.toolCallId === call.id);
      const path = pathOf(call) ?? `output/${call.id.replace(/\W/g, "_")}.txt`;
      return { path, content: result ? textOf(result) : "", failed: result?.role === "tool" && result.isError };
    }),
  };
}

/** A scenario's messages as turns of an agent, message for message. */
export function turnsOf(messages: readonly Message[]): ScriptedTurn[] {
  const starts = messages.flatMap(({ role }, index) => (role === "user" || index === 0 ? [index] : []));
  return starts.map((start, index) => {
    const [first, ...rest] = messages.slice(start, starts[index + 1]);
    const replies = rest.filter(({ role }) => role !== "tool").map((message) => replyOf(message, rest));
    const ends = replies.findIndex(({ files }) => files.length === 0);
    if (
      first?.role !== "user" ||
      ends === -1 ||
      ends < replies.length - 1 ||
      rest.some(({ role }) => role === "system")
    )
      throw new InputError(
        "For a whole agent, a probe must plant whole turns: a user message, any tool rounds, then one reply.",
      );
    return { message: first.content, replies };
  });
}
