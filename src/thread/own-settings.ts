import { type Fold, refusalsIn } from "../compaction/fold.js";
import { REASONING_LABEL } from "../compaction/slices.js";
import { fullTextOf } from "../conversation/message.js";
import { levelOf } from "../models/adapters/adapter.js";
import { type Call, type Model, REASONING_EXTRACTION } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { ranOutThinking } from "../models/thinking.js";
import { formatTokens } from "../text/format.js";
import type { ThreadRun } from "./run.js";

const NEWER_GENERATOR = "Set GENERATOR=3, or the plugin's option `generator`";

/** What went wrong in a call through a setting that foldcheck chose, and how to change that setting. */
function settingAtFault(call: Call, { generator }: ThreadRun, { profile }: Model): string | undefined {
  const { request, reply } = call;
  if (!reply) return undefined;
  const quotesReasoning = (): boolean => request.messages.some((sent) => fullTextOf(sent).includes(REASONING_LABEL));
  if (reply.refusalCategory === REASONING_EXTRACTION && !generator.summaries.omitsReasoning && quotesReasoning())
    return `The model refused to summarise (${REASONING_EXTRACTION}), because generator ${generator.version} copies reasoning into the prompt. ${NEWER_GENERATOR}.`;
  const output = formatTokens(reply.usage.output);
  // A client that names both its budget and its reasoning level would be cut off outside a test too.
  if (request.thinkingRoom !== 0 && ranOutThinking(call, profile)) {
    const cure = generator.addsThinkingRoom
      ? `Raise \`thinkingRoom\` for ${profile.provider}/${profile.name} in the plugin's \`models\` option, or lower REASONING.`
      : `Generator ${generator.version} gives thinking no room of its own. ${NEWER_GENERATOR}.`;
    return `At REASONING=${levelOf(request, profile)}, the model used up its ${output} output tokens before it had written the summary. ${cure}`;
  }
  return request.gatewayBudget && reply.stop === "length"
    ? `The summary was cut off at ${output} tokens, a limit that foldcheck chose because the request had none. Set max_tokens in the request, or raise \`target\`.`
    : undefined;
}

/**
 * Throws if a fold went wrong through foldcheck's settings, which must not pass for the compactor's fault.
 * A fold that got over it is only noted, and a recording keeps the verdict that it was made with.
 */
export function checkOwnSettings(run: ThreadRun, model: Model, { calls, error }: Pick<Fold, "calls" | "error">): void {
  const faults = calls.map((call) => settingAtFault(call, run, model));
  const fault = faults.findLast(Boolean);
  // A fault in the last call counts even without an error, since a compactor may take a broken reply for a summary.
  // The exception is a summary that the gateway's own budget cut short, which whole agents can still use.
  const endedOnIt = faults.at(-1) && !(calls.at(-1)?.request.gatewayBudget && calls.at(-1)?.reply?.text);
  if (fault && (error || endedOnIt) && model.evidence !== "recorded")
    throw new ModelError("setting", `A compaction failed through foldcheck's settings, not the compactor. ${fault}`);
  run.note(...refusalsIn(calls), ...(fault ? [`In at least one call: ${fault}`] : []));
}
