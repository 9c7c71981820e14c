import type { Message } from "../../conversation/message.js";
import type { Draw } from "../../probes/draw.js";
import { ran } from "../v1/exchanges.js";
import { fillerCode, fillerPath, readRound } from "../v1/filler.js";
import { flagLine, linesOf, migrationLine, otherConstants, otherPart, ticketLine } from "./listings.js";

/** Work that nothing later depends on. Half of it has the shape of the work that something does. */
export function routineRound(draw: Draw, callId: string, bytes: number): Message[] {
  const part = otherPart(draw);
  const run = (ask: string, command: string, line: () => string): Message[] =>
    ran({ callId: () => callId }, { ask, command, output: linesOf(bytes, line).join("\n"), reply: "All is in order." });
  if (draw.int(0, 1) === 0) return readRound(callId, fillerPath(draw), fillerCode(draw, bytes));
  return draw.pick([
    () => run("Check that the tracker is reachable.", "tracker list --recent", () => ticketLine(draw)),
    () => run(`Run the ${part} migrations.`, `migrate ${part}`, () => migrationLine(draw)),
    () => run(`Check the ${part} flags.`, `flags check ${part}`, () => flagLine(draw)),
    () => readRound(callId, fillerPath(draw), linesOf(bytes, otherConstants(draw)).join("\n")),
  ])();
}
