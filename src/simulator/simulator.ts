import { createCache, type PromptCache } from "../cache/cache.js";
import type { Api, AssistantMessage, JsonObject } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import type { Profile } from "../models/profile.js";
import { PROVIDERS } from "../models/providers.js";
import { messageBlocks } from "../wire/blocks.js";
import { apiOfPath, fieldsOf, isCompactPath, outputBudgetOf, parseJson, triggersCompaction } from "../wire/body.js";
import { chatMessage } from "../wire/chat-reply.js";
import { type DecodedRequest, decodeRequest } from "../wire/decode.js";
import { digest } from "../wire/digest.js";
import { encodeError, encodeReply } from "../wire/encode.js";
import { messagesContent } from "../wire/messages-reply.js";
import { responsesOutput } from "../wire/responses-reply.js";
import { answerSideRoute } from "../wire/side-routes.js";
import { compose, REFUSED_QUOTE, replyBudgetOf } from "./compose.js";
import { type Counted, countBlock } from "./count.js";
import { refusesAsExtraction } from "./long-thinking.js";
import { compactedResponse, compactionFields, composeSummary } from "./native-compaction.js";
import { type Arrival, checkWindow, type LongThinking, Refusal } from "./refusal.js";
import { outputSegments, type Prompt, render } from "./render.js";
import { checkRules } from "./rules.js";
import { bind } from "./signatures.js";

const LISTED_MODELS = Object.values(PROVIDERS).flatMap(({ simulated, models }) =>
  simulated ? Object.keys(models) : [],
);

export interface SimulatorOptions {
  /** The profile of a model, by its name on the wire. */
  profileFor(modelName: string, api: Api): Profile;
  now(): number;
  thinking?: LongThinking;
}

/** A reply's blocks, as the next request will carry them. */
function echoed(api: Api, message: AssistantMessage): Counted[] {
  if (api === "responses") return messageBlocks(api, responsesOutput(message, "")).map(countBlock);
  const wire = api === "chat" ? chatMessage(message) : { role: "assistant", content: messagesContent(message) };
  return messageBlocks(api, [wire]).map(countBlock);
}

/** What the provider says it did to the prompt. */
function editReports({ api, body }: Arrival, { appliedEdits }: Prompt, dropped: readonly Counted[]): JsonObject {
  const reason = "prefix_mismatch";
  const input_transformations = dropped.map(
    ({ message = 0, block }): JsonObject =>
      api === "messages"
        ? { type: "thinking_dropped", path: `messages.${message}.content.${block}`, reason }
        : { type: "reasoning", id: body.messages[message]?.id ?? null, action: "removed", reason },
  );
  return {
    ...(dropped.length > 0 && { input_transformations }),
    ...(appliedEdits && { context_management: { applied_edits: appliedEdits } }),
  };
}

function respond(arrival: Arrival, cache: PromptCache, at: number, serial: number): Response {
  const { api, body, model, stream, profile, request, compacts } = arrival;
  checkRules(arrival);
  const sent = arrival.blocks.map(countBlock);
  const binding = bind(sent, arrival);
  const prompt = render(
    sent.filter((block) => !binding.dropped.includes(block)),
    body,
    profile,
  );
  // A scenario lowers this window to the compactor's, and the room for thinking is no part of that.
  const thinkingRoom = request.maxOutputTokens - (replyBudgetOf(arrival) ?? request.maxOutputTokens);
  checkWindow(arrival, prompt.tokens, (outputBudgetOf(body) ?? 0) - thinkingRoom);

  const id = digest(binding.prefix, String(serial));
  const budget = fieldsOf(body.prompt_cache_options).prewarm ? 0 : request.maxOutputTokens;
  // OpenAI caps the input apart. Elsewhere a reply stops where the window ends.
  const room = profile.dialect === "openai" ? budget : Math.min(budget, profile.window - prompt.tokens + thinkingRoom);
  const written = compacts ? composeSummary(arrival, binding, id) : compose(arrival, binding, { id, room });
  const { content, stop, refusalCategory, tokens, reasoningTokens } = refusesAsExtraction(arrival)
    ? REFUSED_QUOTE
    : written;
  const message: AssistantMessage = { role: "assistant", content };
  const output = profile.cacheRules === "deepseek" ? outputSegments(echoed(api, message), profile) : [];
  const { uncachedInput, cacheRead, cacheWrite, longWrite } = cache.send({ ...prompt, at, output });
  const usage = { uncachedInput, cacheRead, cacheWrite, output: tokens };
  const reply = { message, stop, refusalCategory, usage, longWrite, reasoningTokens };

  if (compacts && api === "responses" && !triggersCompaction(body)) return compactedResponse(arrival, reply, id, at);
  const windowFull = api === "messages" && stop === "length" && room < budget;
  const extra = {
    ...editReports(arrival, prompt, binding.dropped),
    ...(windowFull && { stop_reason: "model_context_window_exceeded" }),
    ...(compacts && api === "messages" && compactionFields(reply)),
  };
  const streamUsage = profile.dialect === "openrouter" || fieldsOf(body.stream_options).include_usage === true;
  return encodeReply(api, reply, { model, stream, dialect: profile.dialect, id, at, streamUsage, extra });
}

/** A provider with a window, request rules and a prompt cache, and no model: it never tries to answer a question. */
export function createSimulator({
  profileFor,
  now,
  thinking,
}: SimulatorOptions): (request: Request) => Promise<Response> {
  const caches = new Map<string, PromptCache>();
  let serial = 0;
  const count = ({ api, model, blocks, body }: DecodedRequest): number =>
    render(blocks.map(countBlock), body, { ...profileFor(model, api), api }).tokens;

  return async (request) => {
    const { pathname } = new URL(request.url);
    const text = await request.text();
    const aside = answerSideRoute(request, text, { models: LISTED_MODELS, count });
    if (aside) return aside;
    const api = apiOfPath(pathname);
    if (!api || request.method !== "POST") {
      const message = `The simulator serves POST /v1/messages, /v1/chat/completions, /v1/responses and /v1/responses/compact.`;
      return encodeError(pathname.includes("/messages") ? "messages" : "chat", { status: 404, message });
    }
    try {
      const decoded = decodeRequest(api, parseJson(text));
      const profile = { ...profileFor(decoded.model, api), api };
      const compacts =
        api === "messages"
          ? Boolean(decoded.body.compaction)
          : isCompactPath(pathname) || triggersCompaction(decoded.body);
      const cache = caches.get(decoded.model) ?? createCache(profile);
      caches.set(decoded.model, cache);
      return respond({ ...decoded, profile, compacts, thinking, headers: request.headers }, cache, now(), serial++);
    } catch (error) {
      if (error instanceof Refusal) return encodeError(api, error.error);
      if (error instanceof InputError) return encodeError(api, { status: 400, message: messageOf(error) });
      throw error;
    }
  };
}
