import { pi } from "../../transcripts/logs.testkit.js";

/** One turn of a pi log that calls a tool, and the result. Each request reads 10,000 tokens and writes 100. */
export function round(name: string, input: object, result: string, text = "") {
  const turn = pi.turn({ text, read: 10_000, write: 100, output: 100 });
  const content = [...turn.message.content, { type: "toolCall", id: "c", name, arguments: input }];
  return [{ ...turn, message: { ...turn.message, content } }, pi.result("c", result)];
}

/** Turns that name no value. Each result has `tokens` estimated tokens. */
export const idle = (turns: number, tokens = 1) =>
  Array.from({ length: turns }, () => round("bash", { command: "make" }, "ok.\n".repeat(tokens))).flat();

/** It keeps nothing, unless `firstKeptEntryIndex` says from where. */
export const compaction = (summary: string, firstKeptEntryIndex?: number) => ({
  type: "compaction",
  summary,
  firstKeptEntryIndex,
});
