import type { LanguageModel } from "ai";
import type { CompactorInput } from "../compaction/compactor.js";
import { AI_SDK_FORMAT } from "../conversation/ai-sdk-format.js";
import { type JsonObject, type Part, toolInput } from "../conversation/message.js";
import { fieldsIn } from "../conversation/notes.js";
import { readPlain } from "../conversation/round-trip.js";
import type { Reply, ReplyConstraints, StopReason } from "../models/model.js";
import { promptTokens } from "../models/usage.js";
import { summaryRequest } from "../subjects/relay.js";

/** Versions 6 and 7 of the AI SDK both take this version of a model. */
export type AiSdkModel = Extract<LanguageModel, { specificationVersion: "v3" }>;
type CallOptions = Parameters<AiSdkModel["doGenerate"]>[0];
type Generated = Awaited<ReturnType<AiSdkModel["doGenerate"]>>;
type StreamPart = Awaited<ReturnType<AiSdkModel["doStream"]>>["stream"] extends ReadableStream<infer P> ? P : never;

const FINISH_REASONS = {
  end: "stop",
  length: "length",
  "tool-calls": "tool-calls",
  refusal: "content-filter",
} as const satisfies Record<StopReason, string>;

function hasCacheMarker({ content, providerOptions }: CallOptions["prompt"][number]): boolean {
  const options = [
    providerOptions,
    ...(typeof content === "string" ? [] : content.map((part) => part.providerOptions)),
  ];
  return options.some((each) => fieldsIn(each?.anthropic).cacheControl);
}

function constraintsOf({ responseFormat, toolChoice }: CallOptions): ReplyConstraints {
  const { schema, name } = responseFormat?.type === "json" ? responseFormat : {};
  return {
    ...(responseFormat?.type === "json" && {
      responseFormat: { ...(schema && { schema: schema as JsonObject }), ...(name && { name }) },
    }),
    ...(toolChoice?.type === "required" && { forcedTool: true }),
    ...(toolChoice?.type === "tool" && { forcedTool: toolChoice.toolName }),
  };
}

function complete(call: CallOptions, input: CompactorInput): Promise<Reply> {
  const { prompt, tools = [], toolChoice, maxOutputTokens } = call;
  const cacheAfter = prompt.flatMap((message, index) =>
    hasCacheMarker(message) ? readPlain(AI_SDK_FORMAT, prompt.slice(0, index + 1)).length - 1 : [],
  );
  const specs = tools
    .filter((tool) => tool.type === "function")
    .map(({ name, description = "", inputSchema }) => ({ name, description, parameters: inputSchema as JsonObject }));
  const request = {
    messages: readPlain(AI_SDK_FORMAT, prompt),
    maxOutputTokens,
    ...(specs.length > 0 && { tools: specs }),
    ...(toolChoice?.type === "none" && { toolChoice: "none" as const }),
    ...(cacheAfter.length > 0 && { cacheAfter }),
    ...constraintsOf(call),
  };
  return input.model.complete(summaryRequest(input.model.profile.api, request, input));
}

function contentOf(part: Part): Generated["content"] {
  if (part.type === "opaque") return [];
  const [message] = AI_SDK_FORMAT.write([{ role: "assistant", content: [part] }]);
  const providerMetadata = fieldsIn(fieldsIn(message?.content)[0]).providerOptions as Generated["providerMetadata"];
  if (part.type !== "tool-call") return [{ type: part.type, text: part.text, providerMetadata }];
  const input = JSON.stringify(toolInput(part.arguments));
  return [{ type: "tool-call", toolCallId: part.id, toolName: part.name, input, providerMetadata }];
}

function generated({ message, stop, usage }: Reply): Generated {
  const { uncachedInput: noCache, cacheRead, cacheWrite, output } = usage;
  return {
    content: message.content.flatMap(contentOf),
    finishReason: { unified: FINISH_REASONS[stop], raw: undefined },
    usage: {
      inputTokens: { total: promptTokens(usage), noCache, cacheRead, cacheWrite },
      outputTokens: { total: output, text: undefined, reasoning: undefined },
    },
    warnings: [],
  };
}

function streamParts({ content, finishReason, usage }: Generated): StreamPart[] {
  const parts = content.flatMap((part, index): StreamPart[] => {
    if (part.type !== "text" && part.type !== "reasoning") return [part];
    const id = String(index);
    return [
      { type: `${part.type}-start`, id },
      { type: `${part.type}-delta`, id, delta: part.text },
      { type: `${part.type}-end`, id, providerMetadata: part.providerMetadata },
    ];
  });
  return [{ type: "stream-start", warnings: [] }, ...parts, { type: "finish", finishReason, usage }];
}

/** The fold's model as the AI SDK's own type. */
export function aiSdkModel(input: CompactorInput): AiSdkModel {
  return {
    specificationVersion: "v3",
    provider: "foldcheck",
    modelId: input.model.profile.name,
    // Otherwise the SDK would download an image that is given by its address, also in a replay.
    supportedUrls: { "*/*": [/./] },
    doGenerate: async (call) => generated(await complete(call, input)),
    async doStream(call) {
      const parts = streamParts(generated(await complete(call, input)));
      const stream = new ReadableStream<StreamPart>({
        start(controller) {
          for (const part of parts) controller.enqueue(part);
          controller.close();
        },
      });
      return { stream };
    },
  };
}
