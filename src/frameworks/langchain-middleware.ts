import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import type { JSONSchema } from "@langchain/core/utils/json_schema";
import type { AgentMiddleware } from "langchain";
import { langChainFields } from "../conversation/langchain-format.js";
import type { Message } from "../conversation/message.js";
import type { FrameworkFold, FrameworkResult } from "./compactor.js";
import { fromLangChain, toLangChain } from "./langchain-messages.js";

const ID_PREFIX = "foldcheck-";

/** An agent's messages all have ids, by which code removes or replaces them. LangChain's own would be random. */
export function withIds(messages: readonly Message[]): BaseMessage[] {
  return toLangChain(messages).map((message, index) => {
    if (!message.id) message._updateId(`${ID_PREFIX}${index}`);
    return message;
  });
}

export function withoutIds(messages: readonly BaseMessage[]): Message[] {
  return fromLangChain(
    messages.map((message) => {
      const { id, ...fields } = langChainFields(message);
      return String(id).startsWith(ID_PREFIX) || !id ? fields : { ...fields, id };
    }),
  );
}

/** Runs one turn of a real agent with the middleware, and takes what its model would have been sent. */
export async function runMiddleware(
  middleware: readonly AgentMiddleware[],
  model: BaseChatModel,
  { messages, facts, input }: FrameworkFold,
): Promise<FrameworkResult> {
  // Loaded here, so that a function of messages needs only @langchain/core.
  const { createAgent, createMiddleware } = await import("langchain");
  let sent: FrameworkResult | undefined;
  const capture = createMiddleware({
    name: "FoldcheckCapture",
    wrapModelCall(request) {
      sent ??= { messages: withoutIds(request.messages), system: request.systemMessage.text || undefined };
      return new AIMessage("Done.");
    },
  });
  const tools = input.tools.map(({ name, description, parameters }) =>
    tool(() => "", { name, description, schema: parameters as JSONSchema }),
  );
  const all: AgentMiddleware[] = [...middleware, capture];
  const agent = createAgent({ model, tools, systemPrompt: facts.system, middleware: all });
  await agent.invoke({ messages: withIds(messages) }, { signal: facts.signal });
  if (!sent) throw new Error("The middleware ended the turn before the agent's model was called.");
  return sent;
}
