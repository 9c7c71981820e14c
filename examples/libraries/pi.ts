import { pathToFileURL } from "node:url";
import type { Model } from "@earendil-works/pi-ai";
import type { SessionEntry, SessionMessageEntry } from "@earendil-works/pi-coding-agent";
import { type Json, type Message, withOwnClient } from "foldcheck";

type AgentMessage = SessionMessageEntry["message"];
type Compaction = typeof import("../node_modules/@earendil-works/pi-coding-agent/dist/core/compaction/compaction.js");

// The package exports `compact`, but not the function that prepares its input.
const inPi = (file: string): string =>
  pathToFileURL(`node_modules/@earendil-works/pi-coding-agent/dist/core/${file}`).href;
const { compact, DEFAULT_COMPACTION_SETTINGS, prepareCompaction }: Compaction = await import(
  inPi("compaction/compaction.js")
);
const { COMPACTION_SUMMARY_PREFIX, COMPACTION_SUMMARY_SUFFIX } = await import(inPi("messages.js"));

/** What pi keeps in its session about the last compaction, and how many messages that one left. */
type LastCompaction = { summary: string; details: Json; kept: number };

function toPi(message: Message): AgentMessage {
  if (message.role === "tool") {
    const { toolCallId, content: text, isError = false } = message;
    return { role: "toolResult", toolCallId, toolName: "", content: [{ type: "text", text }], isError, timestamp: 0 };
  }
  if (message.role !== "assistant") return { role: "user", content: message.content, timestamp: 0 };
  const content = message.content.map((part) => {
    if (part.type === "tool-call") return { ...part, type: "toolCall", arguments: JSON.parse(part.arguments) };
    return part.type === "text" ? part : { type: "thinking", thinking: part.text ?? "" };
  });
  return { role: "assistant", content, timestamp: 0 } as AgentMessage;
}

function toEntries(messages: readonly Message[], last: LastCompaction | undefined): SessionEntry[] {
  const entries: { id: string; [field: string]: unknown }[] = messages.map((message, id) => ({
    type: "message",
    id: `${id}`,
    message: toPi(message),
  }));
  if (last) entries.splice(last.kept, 0, { type: "compaction", id: "last", firstKeptEntryId: "0", ...last });
  return entries.map((entry, index) => ({ ...entry, parentId: entries[index - 1]?.id ?? null })) as SessionEntry[];
}

const summaryMessage = (summary: string): Message => ({
  role: "user",
  content: COMPACTION_SUMMARY_PREFIX + summary + COMPACTION_SUMMARY_SUFFIX,
});

/** pi calls its summariser with its own client, so it gets the gateway's address. */
export const piCompaction = withOwnClient(async function piCompaction({ messages, state, window, signal }, gateway) {
  const prompt = messages.filter(({ role }) => role === "system");
  const rest = messages.filter(({ role }) => role !== "system");
  const saved = state as LastCompaction | undefined;
  const last = saved && rest[0]?.content === summaryMessage(saved.summary).content ? saved : undefined;
  const history = last ? rest.slice(1) : rest;
  const preparation = prepareCompaction(toEntries(history, last), DEFAULT_COMPACTION_SETTINGS);
  if (!preparation) return undefined;
  const model: Model<"openai-completions"> = {
    id: gateway.model,
    name: gateway.model,
    api: "openai-completions",
    provider: "foldcheck",
    baseUrl: gateway.openaiBaseUrl,
    reasoning: false,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: window,
    maxTokens: DEFAULT_COMPACTION_SETTINGS.reserveTokens,
  };
  const { summary, details, firstKeptEntryId } = await compact(
    preparation,
    model,
    gateway.apiKey,
    undefined,
    undefined,
    signal,
  );
  const tail = history.slice(firstKeptEntryId === "last" ? last?.kept : Number(firstKeptEntryId));
  return {
    messages: [...prompt, summaryMessage(summary), ...tail],
    state: { summary, details: details as Json, kept: tail.length },
  };
});
