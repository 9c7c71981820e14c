import type { PlacedBlock } from "../cache/divergence.js";
import type { Lifetime, SegmentKind } from "../cache/prompt.js";
import { attachmentIn } from "../conversation/attachments.js";
import {
  type Api,
  type Attachment,
  isObject,
  type Json,
  type JsonObject,
  type ToolSpec,
} from "../conversation/message.js";
import { type Body, fieldsOf, isEffortOnly } from "./body.js";

/** One block of a request as it was sent. The converters merge these, and lose their places and markers. */
export interface WireBlock extends Omit<PlacedBlock, "key" | "tokens" | "continued"> {
  /** The id of a call, or of the call that a result answers. */
  callId?: string;
  /** What the prefix depends on beside the text: a signature, encrypted content or an image. */
  hidden?: string;
  /** The wire type of a block that is not plain text, reasoning, a call or a result. */
  type?: string;
  attachments?: Attachment[];
  /** The first block of one of our messages. */
  opens?: boolean;
}

type UnplacedBlock = Omit<WireBlock, "path">;

function markerOf({ cache_control, prompt_cache_breakpoint }: JsonObject): Lifetime | undefined {
  if (!cache_control && !prompt_cache_breakpoint) return undefined;
  return fieldsOf(cache_control).ttl === "1h" ? "long" : "short";
}

function string(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}

function partsIn(content: Json | undefined): JsonObject[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content.filter(isObject) : [];
}

function kindOf(role: Json | undefined): SegmentKind {
  if (role === "user" || role === "assistant") return role;
  return role === "tool" ? "tool-result" : "system";
}

function plain(part: JsonObject, kind: SegmentKind): UnplacedBlock {
  const marker = markerOf(part);
  if (typeof part.text === "string") return { kind, text: part.text, marker };
  const { cache_control: _claude, prompt_cache_breakpoint: _openai, ...rest } = part;
  const hidden = string(part.signature ?? part.encrypted_content) || JSON.stringify(rest);
  const attachment = attachmentIn(part);
  const attached = attachment && { attachments: [attachment] };
  return { kind, text: string(part.content), hidden, type: string(part.type), ...attached, marker };
}

function result(callId: Json | undefined, content: Json | undefined, marker?: Lifetime): UnplacedBlock {
  const parts = partsIn(content).map((part) => plain(part, "tool-result"));
  const media = parts.filter((part) => part.hidden);
  const attachments = media.flatMap((part) => part.attachments ?? []);
  return {
    kind: "tool-result",
    callId: string(callId),
    text: parts.map((part) => part.text).join("\n"),
    ...(media.length > 0 && { hidden: media.map((part) => part.hidden).join(), type: media[0]?.type }),
    ...(attachments.length > 0 && { attachments }),
    marker: marker ?? parts.findLast((part) => part.marker)?.marker,
  };
}

function call(id: Json | undefined, name: Json | undefined, input: string, marker?: Lifetime): UnplacedBlock {
  return { kind: "tool-call", callId: string(id), text: `${string(name)} ${input}`, marker };
}

function anthropicBlock(part: JsonObject, kind: SegmentKind): UnplacedBlock {
  const marker = markerOf(part);
  if (part.type === "tool_use") return call(part.id, part.name, JSON.stringify(part.input), marker);
  if (part.type === "tool_result") return result(part.tool_use_id, part.content, marker);
  if (part.type !== "thinking" && part.type !== "redacted_thinking") return plain(part, kind);
  return { kind: "reasoning", text: string(part.thinking), hidden: string(part.signature ?? part.data), marker };
}

function placed(contents: UnplacedBlock[], path: string, listed: boolean): WireBlock[] {
  return contents.map((content, block) => ({ ...content, block, path: listed ? `${path}[${block}]` : path }));
}

function contentBlocks({ role, content }: JsonObject, path: string, read = plain): WireBlock[] {
  const contents = partsIn(content).map((part) => read(part, kindOf(role)));
  return placed(contents, `${path}.content`, Array.isArray(content));
}

function chatBlocks(message: JsonObject, path: string): WireBlock[] {
  if (message.role === "tool") return placed([result(message.tool_call_id, message.content)], `${path}.content`, false);
  const text = string(message.reasoning_content) || string(message.reasoning);
  const calls = partsIn(message.tool_calls).map((part) => {
    const { name, arguments: input } = fieldsOf(part.function);
    return call(part.id, name, string(input), markerOf(part));
  });
  return [
    ...placed(text ? [{ kind: "reasoning", text }] : [], `${path}.reasoning_content`, false),
    // Clients write an assistant's missing text as null or as "".
    ...(message.role === "assistant" && message.content === "" ? [] : contentBlocks(message, path)),
    ...placed(calls, `${path}.tool_calls`, true),
  ];
}

function itemBlocks(item: JsonObject, path: string): WireBlock[] {
  const one = (content: UnplacedBlock): WireBlock[] => placed([content], path, false);
  const type = string(item.type) || "message";
  if (type === "message") return contentBlocks(item, path);
  if (type === "function_call" || type === "custom_tool_call")
    return one(call(item.call_id, item.name, string(item.arguments ?? item.input)));
  if (type === "function_call_output" || type === "custom_tool_call_output")
    return one(result(item.call_id, item.output));
  if (type !== "reasoning") return one(plain(item, "assistant"));
  const text = [...partsIn(item.content), ...partsIn(item.summary)].map((part) => string(part.text)).join("\n");
  return one({ kind: "reasoning", text, hidden: string(item.encrypted_content) });
}

export function isModelOutput({ kind }: WireBlock): boolean {
  return kind === "assistant" || kind === "reasoning" || kind === "tool-call";
}

/** The blocks of `messages`, or of a Responses request's `input`. */
export function messageBlocks(api: Api, messages: readonly JsonObject[]): WireBlock[] {
  const all: WireBlock[] = [];
  messages.forEach((wire, message) => {
    if (api === "messages" && isEffortOnly(wire)) return;
    const path = `${api === "responses" ? "input" : "messages"}[${message}]`;
    const read = { chat: chatBlocks, responses: itemBlocks, messages: undefined }[api];
    const blocks = read ? read(wire, path) : contentBlocks(wire, path, anthropicBlock);
    if (blocks.length === 0) blocks.push({ kind: kindOf(wire.role), path, text: "" });
    blocks.forEach((block, index) => {
      const last = all.at(-1);
      const inRun = api === "responses" && last && isModelOutput(last) && isModelOutput(block);
      block.opens = (index === 0 && !inRun) || (api === "messages" && wire.role !== "assistant");
      block.message = message;
      all.push(block);
    });
  });
  return all;
}

export function toolSpecOf(tool: JsonObject): ToolSpec {
  const { name, description, parameters, input_schema } = isObject(tool.function) ? tool.function : tool;
  return {
    name: string(name) || string(tool.type),
    description: string(description),
    parameters: fieldsOf(parameters ?? input_schema),
  };
}

function toolBlock(tool: JsonObject): UnplacedBlock {
  const { type: _type, cache_control: _marker, function: nested, ...flat } = tool;
  const {
    name: _name,
    description: _text,
    parameters: _schema,
    input_schema: _input,
    ...rest
  } = { ...flat, ...fieldsOf(nested) };
  return {
    kind: "tools",
    text: JSON.stringify(toolSpecOf(tool)),
    hidden: JSON.stringify(rest),
    marker: markerOf(tool),
  };
}

/** Every block of a request in the order of its prefix: tools, system prompt, messages. */
export function blocksOf(api: Api, body: Body): WireBlock[] {
  const field = api === "responses" ? "instructions" : "system";
  const prompt = api === "chat" ? undefined : body[field] || undefined;
  const system = partsIn(prompt).map((part, index) => ({ ...plain(part, "system"), opens: index === 0 }));
  const blocks = [
    ...placed(body.tools.map(toolBlock), "tools", true),
    ...placed(system, field, Array.isArray(prompt)),
    ...messageBlocks(api, body.messages),
  ];
  for (const block of blocks) {
    if (block.kind !== "tools" && block.kind !== "system") break;
    block.head = true;
  }
  return blocks;
}
