import { type Api, toolCallsOf } from "../conversation/message.js";
import { findPairProblems, type PairProblem } from "../conversation/tool-pairs.js";
import { isModelOutput, type WireBlock } from "../wire/blocks.js";
import { effortOf, fieldsOf, objectIn, outputBudgetOf, toolChoiceOf } from "../wire/body.js";
import { checkAnthropic, checkMarkers } from "./anthropic-rules.js";
import { type Arrival, Refusal, refuseIf } from "./refusal.js";
import { defaultEffort } from "./render.js";
import { isReasonedCall } from "./signatures.js";

const CHAT_ID_LENGTH = 40;
const ITEM_ID_LENGTH = 64;
const LEAST_RESPONSES_OUTPUT = 16;

const UNPAIRED: Record<Api, Partial<Record<PairProblem["kind"], string>>> = {
  messages: {
    "result-without-call": "unexpected `tool_use_id` found in `tool_result` blocks",
    "call-without-result": "`tool_use` ids were found without `tool_result` blocks immediately after",
  },
  chat: {
    "result-without-call": "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
    "call-without-result":
      "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'",
  },
  responses: {
    "result-without-call": "No tool call found for function call output",
    "call-without-result": "No tool output found for function call",
  },
};

/** Whether the model reasons: as asked, or else by its default. */
export function reasons({ body, profile }: Arrival): boolean {
  return (effortOf(body) ?? defaultEffort(profile)) !== "none";
}

/** The Responses API pairs by id alone, wherever the result stands. */
function unpairedItems({ blocks }: Arrival): Omit<PairProblem, "index">[] {
  const open = new Set<string>();
  for (const { kind, callId = "" } of blocks) {
    if (kind === "tool-call") open.add(callId);
    if (kind === "tool-result" && !open.delete(callId)) return [{ kind: "result-without-call", toolCallId: callId }];
  }
  return [...open].map((toolCallId) => ({ kind: "call-without-result", toolCallId }));
}

function checkPairs(arrival: Arrival): void {
  const { api, request } = arrival;
  for (const { kind, toolCallId } of api === "responses"
    ? unpairedItems(arrival)
    : findPairProblems(request.messages)) {
    refuseIf(UNPAIRED[api][kind], `${UNPAIRED[api][kind]}: ${toolCallId}`);
  }
}

function checkOpenAI(arrival: Arrival): void {
  const { api, body, blocks, profile } = arrival;
  const reasoningModel = profile.reasoningStyle !== "none";
  const effort = effortOf(body);
  const unsupported = (param: string, advice = ""): Refusal =>
    new Refusal(`Unsupported parameter: '${param}' is not supported with this model.${advice}`, {
      code: "unsupported_parameter",
      param,
    });
  if (body.max_tokens != null && api === "responses") throw unsupported("max_tokens", " Use 'max_output_tokens'.");
  if (body.max_tokens != null && reasoningModel) throw unsupported("max_tokens", " Use 'max_completion_tokens'.");
  const sampling = ["temperature", "top_p"].find((name) => body[name] != null);
  if (sampling && reasoningModel && reasons(arrival)) throw unsupported(sampling);
  const canStopReasoning = profile.reasoningLevels.includes("off");
  refuseIf(effort === "none" && !canStopReasoning, "Unsupported value: 'none' is not supported with this model.", {
    code: "unsupported_value",
  });

  if (api === "chat") {
    // Before GPT-5.6 only a stated effort is refused. Reports on the models that always reason conflict.
    const reasoning = effort ? effort !== "none" : profile.cacheRules === "openai-breakpoints";
    refuseIf(
      body.tools.length > 0 && reasoningModel && reasoning && canStopReasoning,
      `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. Use /v1/responses, or set reasoning_effort to 'none'.`,
      { param: "reasoning_effort" },
    );
    const long = blocks.find(({ callId = "" }) => callId.length > CHAT_ID_LENGTH);
    refuseIf(long, `Invalid '${long?.path}': the call id is longer than ${CHAT_ID_LENGTH} characters.`);
    return;
  }
  refuseIf(
    (outputBudgetOf(body) ?? LEAST_RESPONSES_OUTPUT) < LEAST_RESPONSES_OUTPUT,
    `Invalid 'max_output_tokens': expected a value >= ${LEAST_RESPONSES_OUTPUT}.`,
    { param: "max_output_tokens" },
  );
  const longId = body.messages.findIndex(({ id }) => typeof id === "string" && id.length > ITEM_ID_LENGTH);
  refuseIf(longId !== -1, `Invalid 'input[${longId}].id': longer than ${ITEM_ID_LENGTH} characters.`);
  blocks.forEach(({ kind, path }, index) => {
    const next = blocks[index + 1];
    refuseIf(
      kind === "reasoning" && !(next && isModelOutput(next)),
      `Item '${path}' of type 'reasoning' was provided without its required following item.`,
    );
  });
}

function checkDeepSeek(arrival: Arrival): void {
  const { api, body, stream, profile } = arrival;
  const budget = outputBudgetOf(body) ?? 1;
  refuseIf(budget < 1 || budget > profile.maxOutput, `The valid range of max_tokens is [1, ${profile.maxOutput}]`);
  refuseIf(reasons(arrival) && toolChoiceOf(body) === "forced", "Thinking mode does not support this tool_choice");
  if (api !== "chat") return;
  refuseIf(body.stream_options && !stream, "stream_options should be set along with stream = true");
  const developer = body.messages.findIndex(({ role }) => role === "developer");
  refuseIf(developer !== -1, `messages[${developer}].role: unknown variant \`developer\``);
  const bare = body.messages.findIndex(
    ({ role, reasoning_content }) => role === "assistant" && reasoning_content == null,
  );
  refuseIf(
    bare !== -1 && body.tools.length > 0 && reasons(arrival),
    `messages[${bare}]: the \`reasoning_content\` in the thinking mode must be passed back to the API.`,
  );
}

/** Half of a surrogate pair, as `JSON.stringify` writes it. */
const ESCAPED_HALF = /(?<!\\)(?:\\\\)*\\ud[89a-f]/;

/** A Messages call's input is part of the body's JSON. On the other APIs it is a string that is not read. */
function splitsPair(api: Api, { kind, text }: WireBlock): boolean {
  return !text.isWellFormed() || (api === "messages" && kind === "tool-call" && ESCAPED_HALF.test(text));
}

/** A local server renders the request through the model's chat template, for which it parses each call. */
function checkLocal({ blocks, request, profile }: Arrival): void {
  const late = blocks.some(({ kind, message }) => kind === "system" && message);
  refuseIf(late && profile.midSystem === "nowhere", "System message must be at the beginning.");
  const broken = request.messages.flatMap(toolCallsOf).find((call) => !objectIn(call.arguments || "{}"));
  refuseIf(broken, `Failed to parse tool call arguments as JSON: ${broken?.id}`);
}

/** Only the simulator's own calls are known to have had thinking. Anthropic serves such a turn with thinking off. */
function checkThinkingReturned(arrival: Arrival): void {
  const { blocks, profile } = arrival;
  if (profile.dialect !== "deepseek" || !reasons(arrival)) return;
  const thought = new Set(blocks.filter((block) => block.kind === "reasoning").map((block) => block.message));
  const bare = blocks.find(
    ({ kind, callId, message }) => kind === "tool-call" && isReasonedCall(callId) && !thought.has(message),
  );
  refuseIf(bare, `${bare?.path}: the \`thinking\` block before this call must be passed back to the API.`);
}

/** Throws the `Refusal` that the provider would answer with, the window and signatures aside. */
export function checkRules(arrival: Arrival): void {
  const { api, body, blocks, profile, compacts } = arrival;
  const { dialect } = profile;
  refuseIf(body.messages.length === 0, "At least one message is required.");
  refuseIf(
    body.previous_response_id || fieldsOf(body.conversation).id || typeof body.conversation === "string",
    "The simulator stores no responses. Send the whole conversation as input.",
  );
  refuseIf(
    (dialect === "anthropic" || dialect === "deepseek") && blocks.some((block) => splitsPair(api, block)),
    `The request body is not valid JSON: ${dialect === "anthropic" ? "no low surrogate in string" : "unexpected end of hex escape"}`,
  );
  checkPairs(arrival);
  if (api === "messages") checkThinkingReturned(arrival);
  if (dialect === "anthropic" && api === "messages") checkAnthropic(arrival);
  else refuseIf(compacts && !profile.nativeCompaction, "This model has no compaction of its own.", { status: 404 });
  if (dialect === "openai" && api !== "messages") checkOpenAI(arrival);
  if (dialect === "deepseek") checkDeepSeek(arrival);
  if (dialect === "local") checkLocal(arrival);
  if (profile.cacheRules === "anthropic") checkMarkers(arrival);
}
