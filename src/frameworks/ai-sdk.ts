import type { ModelMessage, PrepareStepFunction, SystemModelMessage, ToolSet } from "ai";
import type { Compactor } from "../compaction/compactor.js";
import { AI_SDK_FORMAT } from "../conversation/ai-sdk-format.js";
import type { Message } from "../conversation/message.js";
import { readWhole, writeWhole } from "../conversation/round-trip.js";
import { countTokens } from "../conversation/tokens.js";
import { type AiSdkModel, aiSdkModel } from "./ai-sdk-model.js";
import { stepsOf, withoutUsage } from "./ai-sdk-steps.js";
import {
  type FoldFacts,
  type FrameworkOptions,
  type FunctionOptions,
  frameworkCompactor,
  requireFunction,
  requireList,
} from "./compactor.js";

/** What your code is told about a fold, beside its messages. */
export interface AiSdkFold extends FoldFacts {
  /** The model to summarise with. Its calls are metered, recorded and replayed. */
  model: AiSdkModel;
}

type Returned<Value> = Value | undefined | null | PromiseLike<Value | undefined | null>;
type Instructions = string | SystemModelMessage | SystemModelMessage[];
type StepChanges = { messages?: readonly ModelMessage[]; system?: Instructions; instructions?: Instructions };

/** Converts to the AI SDK's messages. What they have no field for goes under `providerOptions.foldcheck`. */
export function toModelMessages(messages: readonly Message[]): ModelMessage[] {
  return writeWhole(AI_SDK_FORMAT, messages) as ModelMessage[];
}

/** Converts the AI SDK's messages. Throws an error that names the first malformed field. */
export function fromModelMessages(messages: readonly ModelMessage[]): Message[] {
  return readWhole(AI_SDK_FORMAT, messages);
}

/** A compactor from a function of the AI SDK's messages. Returning nothing declines the fold. */
export function aiSdkCompactor(
  compact: (messages: ModelMessage[], fold: AiSdkFold) => Returned<readonly ModelMessage[]>,
  options: FunctionOptions = {},
): Compactor {
  requireFunction(compact, "aiSdkCompactor", "(messages, { model }) => compact(messages, model)");
  return frameworkCompactor({ name: compact.name, ...options }, async ({ messages, facts, input }) => {
    const returned = await compact(toModelMessages(messages.map(withoutUsage)), { ...facts, model: aiSdkModel(input) });
    return returned ? { messages: fromModelMessages(requireList(returned)) } : {};
  });
}

function textOfInstructions(instructions: Instructions): string {
  return [instructions]
    .flat()
    .map((each) => (typeof each === "string" ? each : each.content))
    .join("\n\n");
}

/** A compactor from a `prepareStep` function. The `model` in its argument is the model to summarise with. */
export function prepareStepCompactor<Tools extends ToolSet = ToolSet>(
  prepareStep: (step: Parameters<PrepareStepFunction<Tools>>[0], fold: AiSdkFold) => Returned<StepChanges | object>,
  options: FrameworkOptions = {},
): Compactor {
  requireFunction(prepareStep, "prepareStepCompactor", "({ messages }) => ({ messages: prune(messages) })");
  return frameworkCompactor({ name: prepareStep.name, ...options }, async ({ messages, facts, firstSystem, input }) => {
    const model = aiSdkModel(input);
    const given = toModelMessages(messages.map(withoutUsage));
    const steps = stepsOf(
      messages,
      countTokens(input.messages.slice(0, input.messages.length - messages.length), input.tools),
    );
    const firstReply = [...given, { role: "assistant" }].findIndex(({ role }) => role === "assistant");
    const step: unknown = {
      model,
      messages: given,
      steps,
      stepNumber: steps.length,
      // Version 7 added the rest.
      instructions: facts.system,
      initialInstructions: firstSystem,
      initialMessages: given.slice(0, firstReply),
      responseMessages: given.slice(firstReply),
      toolsContext: {},
      runtimeContext: {},
    };
    const changes: StepChanges =
      (await prepareStep(step as Parameters<typeof prepareStep>[0], { ...facts, model })) ?? {};
    if (Array.isArray(changes))
      throw new Error("A prepareStep returns { messages }. For a function that returns a list, use aiSdkCompactor.");
    const instructions = changes.instructions ?? changes.system;
    return {
      messages: changes.messages && fromModelMessages(changes.messages),
      system: instructions && textOfInstructions(instructions),
    };
  });
}
