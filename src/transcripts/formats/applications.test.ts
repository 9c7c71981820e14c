import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { auditPaths } from "../../audit/report.js";
import { findLogs, readLogs } from "../find.js";
import { codex, pi, scratch, timeAt } from "../logs.testkit.js";
import { readLog } from "../read.js";
import { readTranscripts } from "../traced.js";

const { save, folder } = scratch();
const auditAll = async (...paths) => (await auditPaths(paths)).report.files;
const audit = async (content, name) => (await auditAll(save(content, name)))[0];
const usage = (uncachedInput, cacheRead, cacheWrite, output) => ({ uncachedInput, cacheRead, cacheWrite, output });
const ONE_ROUND = { userMessages: 1, assistantTurns: 2, toolCalls: 1, toolResults: 1 };

const modelMessages = [
  { role: "user", content: "Go." },
  { role: "assistant", content: [{ type: "tool-call", toolCallId: "a", toolName: "read", input: {} }] },
  {
    role: "tool",
    content: [{ type: "tool-result", toolCallId: "a", toolName: "read", output: { type: "text", value: "y" } }],
  },
  { role: "assistant", content: "Done." },
];

test("a list of ModelMessage", async () => {
  expect(await audit(JSON.stringify(modelMessages))).toMatchObject({
    format: "ai-sdk-messages",
    ...ONE_ROUND,
    warnings: [],
  });
});

test.each([
  ["stored", (type, data) => ({ type, data })],
  ["dumped", (type, data) => ({ type, ...data })],
  ["serialised", (type, kwargs) => ({ lc: 1, type: "constructor", id: ["messages", `${type}Message`], kwargs })],
])("LangChain's messages, %s", async (_, form) => {
  const usage_metadata = { input_tokens: 100, output_tokens: 5, input_token_details: { cache_read: 60 } };
  const messages = [
    form("human", { content: "Go." }),
    form("ai", { content: "", tool_calls: [{ id: "a", name: "read", args: {} }], usage_metadata }),
    form("tool", { content: "y", tool_call_id: "a" }),
    form("ai", { content: "Done." }),
  ];
  for (const content of [messages, { messages }])
    expect(await audit(JSON.stringify(content))).toMatchObject({
      ...ONE_ROUND,
      usage: usage(40, 60, 0, 5),
      warnings: [],
    });
});

test("Gemini CLI, as a document and as lines with a repeat and a rewind", async () => {
  const header = { sessionId: "s", projectHash: "p" };
  const tokens = { input: 100, cached: 60, output: 5, thoughts: 3, tool: 0, total: 108 };
  const reply = (id, more) => ({ id, type: "gemini", content: "Yes.", model: "gemini-2.5-flash", tokens, ...more });
  const result = [{ functionResponse: { id: "a", name: "read", response: { output: "y" } } }];
  const called = reply("1", { toolCalls: [{ id: "a", name: "read", args: {}, result, status: "success" }] });
  const messages = [
    { id: "0", type: "user", content: [{ text: "Go." }] },
    called,
    { id: "i", type: "info" },
    reply("2"),
  ];
  expect(await audit(JSON.stringify({ ...header, messages }))).toMatchObject({
    ...ONE_ROUND,
    usage: usage(80, 120, 0, 16),
  });
  const lines = [header, messages[0], reply("1"), ...messages.slice(1), reply("3"), { $rewindTo: "3" }, { $set: {} }];
  expect(await audit(lines)).toMatchObject({
    ...ONE_ROUND,
    usage: usage(120, 180, 0, 24),
    warnings: [],
    unknownEntries: {},
  });
});

test("Cline's history has usage, and with the file beside it cache writes and deletions, billed once", async () => {
  const history = [0, 1, 2, 3].flatMap((turn) => [
    { role: "user", content: [{ type: "text", text: turn ? `[read_file] Result: ${turn}` : "<task>Go.</task>" }] },
    {
      ...{ role: "assistant", content: `Reply ${turn}`, modelInfo: { modelId: "claude-haiku-4-5" } },
      metrics: { tokens: { prompt: 4, completion: 5, cached: 100 }, cost: 0.25 },
    },
  ]);
  const screen = [0, 1, 2, 3].map((turn) => ({
    ...{ ts: 1e12 + turn, type: "say", say: "api_req_started", conversationHistoryIndex: turn * 2 - 1 },
    text: JSON.stringify({ tokensIn: 4, tokensOut: 5, cacheWrites: 30, cacheReads: 70, cost: 0.25 }),
    conversationHistoryDeletedRange: turn === 3 ? [2, 3] : undefined,
  }));
  const task = { format: "cline", userMessages: 1, assistantTurns: 4, costUsd: 1 };
  mkdirSync(join(folder, "task"));
  expect(await audit(JSON.stringify(history), "task/api_conversation_history.json")).toMatchObject({
    ...task,
    cacheHitRate: null,
  });
  expect(await audit(JSON.stringify(screen), "alone.json")).toMatchObject({
    usage: usage(16, 280, 120, 20),
    compactions: 1,
  });
  save(JSON.stringify(screen), "task/ui_messages.json");
  expect(await auditAll(join(folder, "task"))).toMatchObject([{ ...task, usage: usage(16, 280, 120, 20) }]);
  const { value } = await readTranscripts(join(folder, "task")).next();
  expect(value.compactions.map(({ kept }) => kept.map(({ line }) => line))).toEqual([[1, 2, 5, 6, 7]]);
});

test("the events of pi --mode json count each message once", async () => {
  const { message } = pi.turn({ input: 100_000, output: 1000 });
  const events = ["message_start", "message_update", "message_end", "turn_end"].map((type) => ({ type, message }));
  const file = await audit([
    pi.header,
    { ...pi.user("Go."), type: "message_end" },
    ...events,
    { type: "agent_end", messages: [message] },
  ]);
  expect(file).toMatchObject({ userMessages: 1, assistantTurns: 1, costUsd: expect.closeTo(0.42), unknownEntries: {} });
});

test("ATIF's copied steps are context, and are not counted", async () => {
  const steps = [true, false].flatMap((is_copied_context) => [
    { source: "user", message: "Go.", is_copied_context },
    { source: "agent", message: "Yes.", is_copied_context, tool_calls: [{ tool_call_id: "a", function_name: "read" }] },
  ]);
  const path = save(JSON.stringify({ schema_version: "ATIF-v1.6", steps }));
  expect(await auditAll(path)).toMatchObject([{ userMessages: 1, assistantTurns: 1, toolCalls: 1 }]);
  expect((await readTranscripts(path).next()).value.messages).toHaveLength(4);
});

test("a Codex copy that names no parent is billed once, and another session of the same size in full", async () => {
  const session = (id, call) =>
    save(
      [
        { ...codex.line("session_meta", { id }), timestamp: timeAt(id.length) },
        codex.item({ type: "function_call", name: "shell", arguments: "{}", call_id: call.repeat(24) }),
        codex.count(100, 100),
      ],
      `${id}.jsonl`,
    );
  const files = await auditAll(session("first", "a"), session("copy", "a"), session("another", "b"));
  expect(files.map((file) => file.usage.uncachedInput)).toEqual([100, 0, 100]);
});

test("generators 1 and 2 read a newer format, except in a folder from which a release could record", async () => {
  const formatsIn = async (path) => {
    const formats = [];
    for await (const { log } of readLogs(await findLogs([path]))) formats.push(log.format);
    return formats;
  };
  mkdirSync(join(folder, "mixed"));
  const path = save(JSON.stringify(modelMessages), "mixed/a.json");
  expect(await formatsIn(join(folder, "mixed"))).toEqual(["ai-sdk-messages"]);
  save([pi.header, pi.user("Go.")], "mixed/b.jsonl");
  expect([await formatsIn(join(folder, "mixed")), await formatsIn(path)]).toEqual([["pi"], ["ai-sdk-messages"]]);
});

test("a zstd frame with a huge window is refused, also after a sound one", async () => {
  const frame = (exponent) => {
    const text = Buffer.from(`${JSON.stringify({ role: "user", content: "Go." })}\n`.padStart(3000));
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (exponent - 10) << 3, 0, 0, 0]);
    header.writeUIntLE((text.length << 3) | 1, 6, 3);
    return Buffer.concat([header, text]);
  };
  await expect(readLog(save(frame(30), "huge.jsonl.zst"))).rejects.toThrow("window is over the limit of 128 MiB");
  const log = await readLog(save(Buffer.concat([frame(20), frame(20), frame(20), frame(30)]), "late.jsonl.zst"));
  expect(log.entries.length).toBeGreaterThanOrEqual(2);
  expect(log.warnings).toEqual([expect.stringContaining("window is over the limit")]);
});

const REAL = join(process.env.FIELD_DATA ?? "none", "other-formats");

test.skipIf(!existsSync(REAL))("three real files give their figures", async () => {
  expect(
    await auditAll(...["gemini-cli", "otlp-tempo", "langfuse-trace"].map((name) => join(REAL, `${name}.json`))),
  ).toMatchObject([
    { assistantTurns: 11, toolCalls: 9, usage: usage(131_375 - 113_854, 113_854, 0, 717 + 1095) },
    { assistantTurns: 2, toolCalls: 1, usage: usage(4648, 0, 0, 129) },
    { assistantTurns: 4, usage: usage(34, 0, 0, 232), cacheHitRate: null },
  ]);
});
