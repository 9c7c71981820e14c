import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models";
import { AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import type { CompactorInput } from "../compaction/compactor.js";
import { LANGCHAIN_FORMAT, langChainFields } from "../conversation/langchain-format.js";
import { type JsonObject, toolCallsOf } from "../conversation/message.js";
import { fieldsIn } from "../conversation/notes.js";
import { readPlain } from "../conversation/round-trip.js";
import { countTokens, MESSAGE_OVERHEAD } from "../conversation/tokens.js";
import type { ModelRequest, StopReason } from "../models/model.js";
import { summaryRequest } from "../subjects/relay.js";
import { toolSpecOf } from "../wire/blocks.js";
import { toLangChain } from "./langchain-messages.js";

export interface CallOptions extends BaseChatModelCallOptions {
  tools?: BindToolsInput[];
  maxTokens?: number;
}

/** In OpenAI's words and in Anthropic's, since the code under test reads the field of its own provider. */
const STOPS: Record<StopReason, { finish_reason: string; stop_reason: string }> = {
  end: { finish_reason: "stop", stop_reason: "end_turn" },
  length: { finish_reason: "length", stop_reason: "max_tokens" },
  "tool-calls": { finish_reason: "tool_calls", stop_reason: "tool_use" },
  refusal: { finish_reason: "content_filter", stop_reason: "refusal" },
};

function toolChoiceOf(choice: CallOptions["tool_choice"] = "auto"): Pick<ModelRequest, "toolChoice" | "forcedTool"> {
  if (choice === "auto") return {};
  if (choice === "none") return { toolChoice: "none" };
  if (choice === "any" || choice === "required") return { forcedTool: true };
  return { forcedTool: typeof choice === "string" ? choice : toolSpecOf(choice).name };
}

function hasCacheMarker({ content }: BaseMessage): boolean {
  return Array.isArray(content) && content.some((block) => fieldsIn(block).cache_control);
}

/** The fold's model as LangChain's own type. */
export class LangChainModel extends BaseChatModel<CallOptions> {
  // LangChain copies a model's fields for its traces, and a private one is left out.
  readonly #input: CompactorInput;

  constructor(input: CompactorInput) {
    super({});
    this.#input = input;
  }

  _llmType(): string {
    return "foldcheck";
  }

  /** A trigger that is a fraction of the window reads this. */
  override get profile(): { maxInputTokens: number } {
    return { maxInputTokens: this.#input.window };
  }

  /** LangChain's own count downloads a tokeniser. */
  override async getNumTokens(content: BaseMessage["content"]): Promise<number> {
    return countTokens(readPlain(LANGCHAIN_FORMAT, [{ type: "human", content }])) - MESSAGE_OVERHEAD;
  }

  override bindTools(tools: BindToolsInput[], options?: Partial<CallOptions>): ReturnType<typeof this.withConfig> {
    return this.withConfig({ tools, ...options });
  }

  async _generate(
    messages: BaseMessage[],
    { tools = [], tool_choice, maxTokens }: this["ParsedCallOptions"],
  ): Promise<ChatResult> {
    const { model } = this.#input;
    const cacheAfter = messages.flatMap((message, index) => (hasCacheMarker(message) ? index : []));
    const specs = tools.map((tool) => toolSpecOf(convertToOpenAITool(tool) as unknown as JsonObject));
    const request = {
      messages: readPlain(LANGCHAIN_FORMAT, messages),
      maxOutputTokens: maxTokens,
      ...(specs.length > 0 && { tools: specs, ...toolChoiceOf(tool_choice) }),
      ...(cacheAfter.length > 0 && { cacheAfter }),
    };
    const { message, usage, stop, text } = await model.complete(
      summaryRequest(model.profile.api, request, this.#input),
    );
    // Most code reads a reply as a string, so its reasoning is left out.
    const content = [{ type: "text" as const, text }, ...toolCallsOf(message)].filter(
      (part) => part.type !== "text" || text,
    );
    const generations = toLangChain([{ role: "assistant", content, usage }]).map((reply) => ({
      text,
      // LangChain's `withStructuredOutput` takes only a chunk.
      message: specs.length > 0 ? new AIMessageChunk(langChainFields(reply) as never) : reply,
      generationInfo: STOPS[stop],
    }));
    return { generations };
  }
}
