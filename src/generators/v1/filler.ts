import { z } from "zod";
import { toolSpec } from "../../agent/tool.js";
import { assistant, type Message, type ToolSpec, toolRound, user } from "../../conversation/message.js";
import type { Draw } from "../../probes/draw.js";

export const READ_FILE: ToolSpec = toolSpec("read_file", "Read a file.", z.object({ path: z.string() }));
export const RUN_COMMAND: ToolSpec = toolSpec("run_command", "Run a shell command.", z.object({ command: z.string() }));

const NOUNS = [
  "account",
  "batch",
  "channel",
  "customer",
  "document",
  "message",
  "order",
  "payment",
  "record",
  "request",
  "session",
  "shipment",
];
const VERBS = ["archive", "collect", "deliver", "process", "publish", "refresh", "resolve", "validate"];
const STATES = ["pending", "expired", "complete", "rejected", "locked", "missing"];

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** One in five holds a look-alike of a planted value: a made-up name, a number or a ticket. */
function codeBlock(draw: Draw): string {
  const [noun, verb, state] = [draw.pick(NOUNS), draw.pick(VERBS), draw.pick(STATES)];
  const type = capitalised(noun);
  const kind = draw.int(1, 10);
  // Tables of numbers bring the text to about 3.7 bytes a token, as in real code.
  if (kind > 7) return `const ${noun}Weights = [${Array.from({ length: 10 }, () => draw.int(1, 99)).join(", ")}];\n`;
  if (kind <= 2) {
    return draw.pick([
      () => `import { ${verb}${type} } from "./${draw.word()}.ts";\n`,
      () => `export const ${noun}${capitalised(verb)}Limit = ${draw.number()};\n`,
      () => `// The ${state} ${noun} case is covered by ${draw.ticket()}.\n`,
    ])();
  }
  return draw.pick([
    `// Callers ${verb} each ${noun} once, so a ${state} one can be skipped here.\nexport function ${verb}${type}(${noun}: ${type}): boolean {\n  return ${noun}.status !== "${state}";\n}\n`,
    `export async function ${verb}All(${noun}s: ${type}[]): Promise<void> {\n  for (const ${noun} of ${noun}s) await store.${verb}(${noun});\n}\n`,
    `if (${noun}.status === "${state}") {\n  throw new Error("Cannot ${verb} this ${noun} while it is ${state}");\n}\n`,
  ]);
}

/** Source code of at least `bytes` bytes. */
export function fillerCode(draw: Draw, bytes: number): string {
  let code = "";
  while (code.length < bytes) code += codeBlock(draw);
  return code;
}

export function fillerLines(draw: Draw, count: number): string[] {
  const lines: string[] = [];
  while (lines.length < count) lines.push(...codeBlock(draw).trimEnd().split("\n"));
  return lines.slice(0, count);
}

export function fillerPath(draw: Draw): string {
  return `src/${draw.word()}.ts`;
}

/** The user asks for a file, and the agent reads it and replies. */
export function readRound(id: string, path: string, content: string): Message[] {
  return [
    user(`Review ${path} next.`),
    ...toolRound({ id, name: READ_FILE.name, input: { path } }, { content }),
    assistant("I have read it and see nothing to change."),
  ];
}
