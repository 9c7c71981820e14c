import { SimpleChatModel } from "@langchain/core/language_models/chat_models";
import {
  AIMessage,
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  RemoveMessage,
  ToolMessage,
  trimMessages,
} from "@langchain/core/messages";
import { type Compactor, type CompactorInput, fromOpenAIChat, type Message, toOpenAIChat } from "foldcheck";
import { ClearToolUsesEdit, countTokensApproximately, summarizationMiddleware } from "langchain";

function toLangChain(messages: readonly Message[]): BaseMessage[] {
  return toOpenAIChat(messages).map((message) => {
    if (message.role !== "tool")
      return coerceMessageLikeToMessage({ ...message, content: message.content ?? "" } as BaseMessageLike);
    const { content, tool_call_id, is_error } = message;
    return new ToolMessage({ content, tool_call_id, status: is_error ? "error" : "success" });
  });
}

function fromLangChain(messages: BaseMessage[]): Message[] {
  const chat = messages.map((message) => {
    const content = message.text;
    if (ToolMessage.isInstance(message))
      return { role: "tool", tool_call_id: message.tool_call_id, content, is_error: message.status === "error" };
    if (!AIMessage.isInstance(message)) return { role: message.type === "human" ? "user" : "system", content };
    const tool_calls = message.tool_calls?.map(({ id, name, args }) => ({
      id,
      function: { name, arguments: JSON.stringify(args) },
    }));
    return { role: "assistant", content, tool_calls };
  });
  return fromOpenAIChat(chat);
}

/** The fold's model, as LangChain wants one. */
class Summariser extends SimpleChatModel {
  constructor(private readonly input: CompactorInput) {
    super({});
  }

  _llmType(): string {
    return "foldcheck";
  }

  async _call(messages: BaseMessage[]): Promise<string> {
    const { model, signal } = this.input;
    return (await model.complete({ messages: fromLangChain(messages), maxOutputTokens: 4000, signal })).text;
  }
}

type BeforeModel = (state: object, runtime: object) => Promise<{ messages: BaseMessage[] } | undefined>;

export const summarization: Compactor = async (input) => {
  const middleware = summarizationMiddleware({ model: new Summariser(input), trigger: { tokens: input.target } });
  const beforeModel = middleware.beforeModel as unknown as BeforeModel;
  const update = await beforeModel({ messages: toLangChain(input.messages) }, { context: {} });
  return update && fromLangChain(update.messages.filter((message) => !RemoveMessage.isInstance(message)));
};

export const trim: Compactor = async ({ messages, target }) => {
  const options = { maxTokens: target, strategy: "last", includeSystem: true } as const;
  const tokenCounter = (some: BaseMessage[]): number => countTokensApproximately(some);
  return fromLangChain(await trimMessages(toLangChain(messages), { ...options, tokenCounter }));
};

/** A compactor that also tells `onEdit` when `apply` has changed the list that it was given. */
export function clearToolUses(onEdit: () => void): Compactor {
  return async (input) => {
    const messages = toLangChain(input.messages);
    const given = [...messages];
    const edit = new ClearToolUsesEdit({ trigger: { tokens: input.target } });
    await edit.apply({ messages, model: new Summariser(input), countTokens: countTokensApproximately });
    if (given.some((message, index) => message !== messages[index])) onEdit();
    return fromLangChain(messages);
  };
}
