import { LRUCache } from "lru-cache";
import { type Api, type Message, type Part, partsOf, systemPromptLength } from "../conversation/message.js";
import { buildChatRequest } from "../models/adapters/chat-request.js";
import { buildMessagesRequest } from "../models/adapters/messages-request.js";
import type { ModelRequest } from "../models/model.js";
import { resolveProfile } from "../models/resolve.js";
import { objectIn } from "../wire/body.js";
import { whyRefused } from "./why-refused.js";

type JudgedPrompt = Pick<ModelRequest, "messages" | "tools">;
type Rule = (prompt: JudgedPrompt) => string | undefined;

/** OpenAI is asked on Chat, whose rules for messages include those of Responses. */
function simulated(id: string): Rule {
  return (prompt) => {
    const profile = resolveProfile(id);
    const api = profile.api === "messages" ? "messages" : "chat";
    const build = api === "messages" ? buildMessagesRequest : buildChatRequest;
    return whyRefused(api, build({ ...prompt, maxOutputTokens: 1000, reasoning: "off" }, profile).body, profile);
  };
}

/** A provider's own summary may stand first. */
const opensWithUser: Rule = ({ messages }) => {
  const first = messages[systemPromptLength(messages)];
  const wrong = first?.role === "assistant" && first.content[0]?.type !== "opaque";
  return wrong ? "The conversation must start with a user message, and this starts with the assistant's." : undefined;
};

const declaresTools: Rule = ({ messages, tools = [] }) =>
  tools.length === 0 && messages.some(({ role }) => role === "tool")
    ? "Tool calls and results need tool definitions in the request, and it has none."
    : undefined;

/** The converter to Anthropic's format leaves such a message out, which an agent's own need not do. */
const nothingEmpty: Rule = ({ messages }) => {
  const says = (part: Part): boolean => part.type !== "text" || part.text.trim() !== "";
  const at = messages.findIndex((message) =>
    message.role === "assistant" ? !message.content.some(says) : message.role === "user" && !message.content.trim(),
  );
  return at === -1 ? undefined : `Messages must have content, and message ${at} is empty.`;
};

const [claude, olderClaude] = [simulated("anthropic/claude-sonnet-5-5"), simulated("anthropic/claude-haiku-4-5")];

/** The simulator plays no Bedrock or Gemini: their rules come from public reports of refused compactions. */
const PROVIDERS: Record<string, Rule> = {
  Anthropic: (prompt) => claude(prompt) ?? nothingEmpty(prompt),
  "Anthropic's Haiku 4.5": (prompt) => (claude(prompt) ? undefined : olderClaude(prompt)),
  OpenAI: simulated("openai/gpt-6-luna"),
  DeepSeek: simulated("deepseek/deepseek-flash"),
  "llama.cpp and vLLM": simulated("local/any"),
  Bedrock: (prompt) => opensWithUser(prompt) ?? declaresTools(prompt),
  Gemini: opensWithUser,
};

/** The rules read only whether a text is blank or malformed, so most requests share their outline and its verdict. */
function outlined(message: Message): Message {
  const text = (full: string): string => (full.isWellFormed() ? full.trim() && "x" : "\ud800");
  if (message.role !== "assistant") return { ...message, content: text(message.content) };
  const content = partsOf(message).map((part): Part => {
    if (part.type !== "tool-call") return { ...part, text: text(part.text ?? "") };
    // Half a pair may stand escaped in the arguments.
    const plain = objectIn(part.arguments) && part.arguments.isWellFormed() && !/\\ud[89a-f]/i.test(part.arguments);
    return plain ? { ...part, arguments: "{}" } : part;
  });
  return { role: "assistant", content };
}

const verdicts = new LRUCache<string, string>({ maxSize: 2_000_000, sizeCalculation: (_, key) => key.length });

/** Only its author can read a provider's own summary. */
const AUTHORS: Partial<Record<Api, string>> = { messages: "Anthropic", responses: "OpenAI" };

function judge(prompt: JudgedPrompt): string {
  const native = prompt.messages.flatMap(partsOf).find(({ provider }) => provider?.block.type === "compaction");
  const author = native?.provider && AUTHORS[native.provider.api];
  const refusals = Object.entries(PROVIDERS).flatMap(([provider, rule]) => {
    const reason = (author ?? provider) === provider && rule(prompt);
    return reason ? [{ provider, reason }] : [];
  });
  const [first] = refusals;
  return first ? `${refusals.map(({ provider }) => provider).join(", ")}: ${first.reason}` : "";
}

/** The providers that would refuse a prompt, then a colon and the first one's reason. Nothing if all would take it. */
export function whoRefuses({ messages, tools = [] }: JudgedPrompt): string | undefined {
  const prompt = { messages: messages.map(outlined), tools };
  const key = JSON.stringify(prompt);
  const verdict = verdicts.get(key) ?? judge(prompt);
  verdicts.set(key, verdict);
  return verdict || undefined;
}
