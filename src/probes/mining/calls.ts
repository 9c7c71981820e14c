import { isObject, type Json, type ToolCall } from "../../conversation/message.js";
import { parsed, stringsOf } from "./text.js";
import { type ValueKind, valuesIn } from "./values.js";

/** What a tool call shows of the agent's needs. */
export interface MinedCall {
  /** Mined on demand, since most calls lie in no horizon. */
  values(): Map<string, ValueKind>;
  /** The file that it reads, or else the search or command. Missing unless it reads or searches. */
  reads: string | undefined;
}

const READING_TOOL = /^(?!web).*(?:(?<!th|sp)read(?!y)|view_|^view|grep|glob|search|find|^ls$|list_|^cat$|open_?file)/i;
const READING_PROGRAM = /^(?:cat|bat|sed|awk|head|tail|nl|less|grep|egrep|rg|ag|find|fd|ls|Get-Content|Select-String)$/;
const READING_GIT = /\bgit (?:show|diff|grep|blame)\b/;
/** These only lead up to the program that matters. */
const PRELUDE = /^(?:cd|echo|printf|export|source|pwd|wc)$/;
const LONGEST_COMMAND = 2000;

/** The first line of a shell command, without what it quotes: the later lines are mostly a here-document. */
function commandLine(command: Json | undefined): string {
  const words = Array.isArray(command) ? command.map(stringsOf) : [stringsOf(command)];
  const script = /^-\w*c$/.test(words[1] ?? "") ? words.slice(2) : words;
  return script.join(" ").slice(0, LONGEST_COMMAND).split("\n", 1).join("");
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
  const fields = isObject(input) ? input : {};
  const line = commandLine(fields.command ?? fields.cmd);
  const programs = programsOf(line);
  let mined: Map<string, ValueKind> | undefined;
  const values = (): Map<string, ValueKind> => (mined ??= valuesIn(stringsOf(input), programs));
  const path = stringsOf(fields.file_path ?? fields.filePath ?? fields.path ?? fields.absolute_path);
  if (line === "view" || READING_TOOL.test(call.name.slice(0, 100))) {
    const pattern = stringsOf(fields.pattern ?? fields.query);
    const reads = pattern ? `${call.name} ${pattern} ${path}`.trim() : path || `${call.name} ${stringsOf(input)}`;
    return { values, reads: reads.slice(0, LONGEST_COMMAND) };
  }
  const shows = programs.some((program) => READING_PROGRAM.test(program)) && !line.includes("<<");
  return { values, reads: shows || READING_GIT.test(line) ? line : undefined };
}
