import { AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { LANGCHAIN_FORMAT, langChainFields } from "../conversation/langchain-format.js";
import type { Message } from "../conversation/message.js";
import { readWhole, writeWhole } from "../conversation/round-trip.js";

const CLASSES = { system: SystemMessage, human: HumanMessage, ai: AIMessage, tool: ToolMessage };

/** Converts to LangChain's messages. What a block or a call has no field for goes under its key `foldcheck`. */
export function toLangChain(messages: readonly Message[]): BaseMessage[] {
  return writeWhole(LANGCHAIN_FORMAT, messages).map(
    ({ type, ...fields }) => new CLASSES[type as keyof typeof CLASSES](fields as never),
  );
}

/** Converts LangChain's messages, or their JSON. Throws an error that names the first malformed field. */
export function fromLangChain(messages: readonly (BaseMessage | object)[]): Message[] {
  return readWhole(LANGCHAIN_FORMAT, messages.map(langChainFields));
}
