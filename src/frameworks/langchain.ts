import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { BaseMessage } from "@langchain/core/messages";
import type { Compactor } from "../compaction/compactor.js";
import {
  type FoldFacts,
  type FrameworkOptions,
  type FunctionOptions,
  frameworkCompactor,
  requireFunction,
  requireList,
} from "./compactor.js";
import { runMiddleware, withIds, withoutIds } from "./langchain-middleware.js";
import { type CallOptions, LangChainModel } from "./langchain-model.js";

export { fromLangChain, toLangChain } from "./langchain-messages.js";

/** What your code is told about a fold, beside its messages. */
export interface LangChainFold extends FoldFacts {
  /** The model to summarise with. Its calls are metered, recorded and replayed. */
  model: BaseChatModel<CallOptions>;
}

/** An `AgentMiddleware`. That type is not named here, since LangChain has it only from version 1. */
type Middleware = { name: string };
type Returned = readonly BaseMessage[] | undefined | null;

/** A compactor from a function of LangChain's messages. Returning nothing declines the fold. */
export function langChainCompactor(
  compact: (messages: BaseMessage[], fold: LangChainFold) => Returned | PromiseLike<Returned>,
  options: FunctionOptions = {},
): Compactor {
  requireFunction(compact, "langChainCompactor", "(messages, { model }) => compact(messages, model)");
  return frameworkCompactor({ name: compact.name, ...options }, async ({ messages, facts, input }) => {
    const returned = await compact(withIds(messages), { ...facts, model: new LangChainModel(input) });
    return returned ? { messages: withoutIds(requireList(returned)) } : {};
  });
}

/** A compactor from an agent's middleware, or several. `create` is called at each fold, with the model to summarise with. */
export function middlewareCompactor(
  create: (fold: LangChainFold) => Middleware | readonly Middleware[],
  options: FrameworkOptions = {},
): Compactor {
  requireFunction(create, "middlewareCompactor", "({ model }) => summarizationMiddleware({ model, trigger })");
  return frameworkCompactor({ name: create.name, ...options }, (fold) => {
    const model = new LangChainModel(fold.input);
    return runMiddleware([create({ ...fold.facts, model })].flat(), model, fold);
  });
}
