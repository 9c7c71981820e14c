import { type AssistantMessage, assistant, type ToolCall, type ToolResult } from "../../conversation/message.js";
import type { ModelRequest } from "../../models/model.js";

const DONE = assistant("That is all.");
/** A summary request may offer the tools too, and a call made there is not run. */
const MOST_TRIES = 3;

/** One more turn, outside an agent's conversation, in which the scripted model makes a single call. */
export class Errand {
  readonly message = "Look one thing up.";
  /** What the agent's tool gave, once a request has shown it. */
  result: ToolResult | undefined;
  readonly #call: ToolCall;
  #tries = 0;

  constructor(name: string, input: unknown) {
    this.#call = { type: "tool-call", id: "call_fetch", name, arguments: JSON.stringify(input) };
  }

  /** The reply to any request of that turn. A request for a title or a summary gets a few words, and no real model. */
  answer({ messages, tools = [], toolChoice }: ModelRequest): AssistantMessage {
    const { id, name } = this.#call;
    this.result ??= messages.find((one): one is ToolResult => one.role === "tool" && one.toolCallId === id);
    if (this.result || this.#tries === MOST_TRIES || toolChoice === "none" || tools.every((tool) => tool.name !== name))
      return DONE;
    this.#tries++;
    return { role: "assistant", content: [this.#call] };
  }
}
