import { z } from "zod";
import { tokensOf } from "../../cache/prompt.js";
import { parseInput } from "../../errors.js";
import { block, pruned, type ReplayBlock } from "./blocks.js";
import { type PolicyAction, tailStart } from "./policy.js";

const tokens = z.number().nonnegative();
const actionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("prune"), messages: z.array(z.unknown()) }),
  z.object({ type: z.literal("compact"), keepTokens: tokens, summaryTokens: tokens }),
]);

export interface Maintained {
  context: readonly ReplayBlock[];
  /** The tokens of the summarising call, if one was made. */
  summaryCall?: { input: number; output: number };
}

/** Carries out a policy's action. Returns nothing if it leaves the context as it was. */
export function maintain(
  context: readonly ReplayBlock[],
  returned: PolicyAction,
  policy: string,
  turn: number,
): Maintained | undefined {
  const action = parseInput(actionSchema, returned, `Policy "${policy}" returned a bad action at turn ${turn}`);
  if (action.type === "prune") {
    const chosen = new Set(action.messages);
    const after = context.map((message) => (chosen.has(message) ? pruned(message) : message));
    return after.some((message, index) => message !== context[index]) ? { context: after } : undefined;
  }
  let cut = tailStart(context, action.keepTokens);
  // A result cannot stay without its call.
  while (context[cut]?.segment.kind === "tool-result") cut++;
  const last = context[cut - 1];
  if (!last) return undefined;
  const summary = block("summary", last.position, action.summaryTokens, `summary at turn ${turn}`);
  return {
    context: [summary, ...context.slice(cut)],
    summaryCall: { input: tokensOf(context.slice(0, cut)), output: action.summaryTokens },
  };
}
