import { type BaseMessage, trimMessages } from "@langchain/core/messages";
import { langChainCompactor, middlewareCompactor } from "foldcheck/langchain";
import {
  ClearToolUsesEdit,
  contextEditingMiddleware,
  countTokensApproximately,
  summarizationMiddleware,
} from "langchain";

export const summarization = middlewareCompactor(({ model, target }) =>
  summarizationMiddleware({ model, trigger: { tokens: target } }),
);

const tokenCounter = (messages: BaseMessage[]): number => countTokensApproximately(messages);

export const trim = langChainCompactor((messages, { target }) =>
  trimMessages(messages, { maxTokens: target, strategy: "last", tokenCounter }),
);

export const clearToolUses = middlewareCompactor(({ target }) =>
  contextEditingMiddleware({ edits: [new ClearToolUsesEdit({ trigger: { tokens: target } })] }),
);
