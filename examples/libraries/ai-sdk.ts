import { type ModelMessage, pruneMessages } from "ai";
import type { Compactor, Message, Part } from "foldcheck";

function toModelMessage(message: Message, toolNames: Map<string, string>): ModelMessage {
  if (message.role === "tool") {
    const { toolCallId, content: value, isError } = message;
    const output = { type: isError ? "error-text" : "text", value } as const;
    return {
      role: "tool",
      content: [{ type: "tool-result", toolCallId, toolName: toolNames.get(toolCallId) ?? "", output }],
    };
  }
  if (message.role !== "assistant") return message;
  const content = message.content.map((part) => {
    if (part.type === "text") return { type: "text", text: part.text } as const;
    if (part.type !== "tool-call")
      return { type: "reasoning", text: part.text ?? "", providerOptions: { signed: { ...part.provider } } } as const;
    toolNames.set(part.id, part.name);
    return { type: "tool-call", toolCallId: part.id, toolName: part.name, input: JSON.parse(part.arguments) } as const;
  });
  return { role: "assistant", content };
}

function fromModelMessage({ role, content }: ModelMessage): Message[] {
  if (role === "tool") {
    return content.flatMap((part): Message[] => {
      if (part.type !== "tool-result" || !("value" in part.output)) return [];
      const { type, value } = part.output;
      return [{ role, toolCallId: part.toolCallId, content: String(value), isError: type === "error-text" }];
    });
  }
  if (role !== "assistant") return [{ role, content: String(content) }];
  if (typeof content === "string") return [{ role, content: [{ type: "text", text: content }] }];
  const parts = content.flatMap((part): Part[] => {
    if (part.type === "text") return [{ type: "text", text: part.text }];
    if (part.type === "reasoning")
      return [{ type: "reasoning", text: part.text, provider: part.providerOptions?.signed as Part["provider"] }];
    if (part.type !== "tool-call") return [];
    return [{ type: "tool-call", id: part.toolCallId, name: part.toolName, arguments: JSON.stringify(part.input) }];
  });
  return [{ role, content: parts }];
}

export const prune: Compactor = (input) => {
  const toolNames = new Map<string, string>();
  const messages = input.messages.map((message) => toModelMessage(message, toolNames));
  return pruneMessages({ messages, toolCalls: "before-last-2-messages" }).flatMap(fromModelMessage);
};
