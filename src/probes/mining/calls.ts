import { isObject, type Json, type ToolCall } from "../../conversation/message.js";
import { parsed, stringsOf } from "./text.js";
import { type ValueKind, valuesIn } from "./values.js";

/** What a tool call shows of the agent's needs. */
export interface MinedCall {
  /** Mined on demand, since most calls lie in no horizon. */
  values(): Map<string, ValueKind>;
  name: string;
  input: Json;
}

/** These only lead up to the program that matters. */
const PRELUDE = /^(?:cd|echo|printf|export|source|pwd|wc)$/;
const LONGEST_COMMAND = 2000;

/** The shell command that a call runs, without a `bash -c` around it. Empty if it runs none. */
export function scriptOf(input: Json): string {
  const command = isObject(input) ? (input.command ?? input.cmd) : undefined;
  const words = Array.isArray(command) ? command.map(stringsOf) : [stringsOf(command)];
  return (/^-\w*c$/.test(words[1] ?? "") ? words.slice(2) : words).join(" ");
}

/** The first line of a shell command: the later lines are mostly a here-document. */
export function commandLine(input: Json): string {
  return scriptOf(input).slice(0, LONGEST_COMMAND).split("\n", 1).join("");
}

/** The program that opens each pipeline. A later stage, as in `make | tail`, only trims the output. */
function programsOf(line: string): string[] {
  return line
    .replace(/"[^"]*"|'[^']*'/g, "")
    .split(/&&|\|\||;/)
    .flatMap((pipeline) => pipeline.split(/\s+/).find((word) => word !== "" && !word.includes("=")) ?? [])
    .map((path) => path.slice(path.lastIndexOf("/") + 1))
    .filter((program) => /^\w[\w.-]*$/.test(program) && !PRELUDE.test(program));
}

export function mineCall(call: ToolCall): MinedCall {
  const input = parsed(call.arguments);
  let mined: Map<string, ValueKind> | undefined;
  const values = (): Map<string, ValueKind> => (mined ??= valuesIn(stringsOf(input), programsOf(commandLine(input))));
  return { values, name: call.name, input };
}
