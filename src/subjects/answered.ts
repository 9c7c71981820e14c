import type { Call } from "../models/model.js";

/** Whether the reply is a whole summary. */
export function answered({ request, reply }: Call): boolean {
  return request.forcedTool ? reply?.stop === "tool-calls" : reply?.stop === "end" && reply.text !== "";
}
