import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { auditLog } from "../../audit/audit.js";
import { pi, readShown, scratch } from "../logs.testkit.js";
import { readLog } from "../read.js";

const { save } = scratch();
const read = (content: object) => readShown(save(Array.isArray(content) ? content : JSON.stringify(content, null, 2)));

describe("opencode", () => {
  const text = (said: string, fields = {}) => ({ type: "text", text: said, ...fields });
  const user = (id: string, ...parts: object[]) => ({ info: { id, role: "user", summary: { diffs: [] } }, parts });
  const reply = (created: number, parts: object[], info = {}) => ({
    info: { role: "assistant", modelID: "gpt-5.4", time: { created }, ...info },
    parts,
  });
  const finish = (tokens: object, cost = 0) => ({
    type: "step-finish",
    tokens: { input: 100, output: 10, ...tokens },
    cost,
  });
  const tool = (callID: string, state: object) => ({
    type: "tool",
    tool: "read",
    callID,
    state: { input: {}, ...state },
  });
  const exported = (...messages: object[]) => read({ info: { id: "ses_1" }, messages });

  test("each step is a turn, followed by its results", async () => {
    const steps = [
      tool("a", { output: "A" }),
      tool("b", { error: "no" }),
      tool("c", {}),
      finish({}),
      text("done"),
      finish({}, 2),
    ];
    const log = await exported(
      user("1", text("go")),
      reply(1, steps, { tokens: { input: 100 } }),
      user("2", text("on", { synthetic: true })),
    );
    expect(log).toMatchObject({
      format: "opencode",
      history: [
        "prompt: go",
        "turn: read {}\nread {}\nread {}",
        "result: A",
        "result: no",
        "turn: done",
        "injected: on",
      ],
      requests: [{ cost: undefined }, { cost: 2 }],
    });
  });

  test.each([
    [{ reasoning: 4, total: 110 }, 10, 0],
    [{ reasoning: 4, total: 114 }, 14, 0],
    [{ reasoning: 40 }, 50, 0],
    [{ reasoning: 4 }, 10, 1],
    [{ total: 999 }, 10, 1],
  ])("%j has an output of %d", async (tokens, output, doubts) => {
    const log = await exported(reply(1, [finish(tokens)]));
    expect([log.requests[0].usage.output, log.doubts.length]).toEqual([output, doubts]);
  });

  test("a prune counts from its time, and a compaction has its call and its tail", async () => {
    const log = await exported(
      reply(1, [tool("a", { output: "A", time: { compacted: 3 } }), finish({})]),
      reply(2, [text("two"), finish({})]),
      user("tail", text("go")),
      reply(4, [text("three"), finish({})]),
      user("c", { type: "compaction", tail_start_id: "tail" }),
      reply(5, [text("S"), finish({ input: 7 })], { summary: true }),
    );
    expect(log.entries.map(({ kind }) => kind).join(" ")).toBe("turn result turn prompt prune turn compaction");
    expect(log.context).toEqual(["injected: S", "prompt: go", "turn: three"]);
    expect(log.entries.at(-1)).toMatchObject({ request: { usage: { uncachedInput: 7 } } });
  });

  test.skipIf(!process.env.FIELD_DATA)("a real export matches the sums of its own fields", async () => {
    const path = join(process.env.FIELD_DATA as string, "other-formats/opencode-export.json");
    const usage = { uncachedInput: 301_737, cacheRead: 1_795_456, cacheWrite: 0, output: 18_818 };
    expect(auditLog(path, await readLog(path))).toMatchObject({ assistantTurns: 24, toolCalls: 25, usage });
  });
});

describe("ATIF", () => {
  const trajectory = (steps: object[], fields = {}) => ({
    schema_version: "ATIF-v1.7",
    agent: { model_name: "gpt-5.4" },
    steps,
    ...fields,
  });
  const agent = (message: string, fields = {}) => ({
    source: "agent",
    message,
    metrics: { prompt_tokens: 100, completion_tokens: 10 },
    ...fields,
  });

  test("reads steps, observations and a compaction", async () => {
    const log = await read(
      trajectory([
        { source: "system", message: "rules" },
        { source: "user", message: [{ type: "text", text: "go" }, { type: "image" }] },
        agent("look", {
          tool_calls: [{ tool_call_id: "a", function_name: "sh", arguments: {} }],
          observation: { results: [{ source_call_id: "a", content: "A" }, { content: "screen" }] },
          metrics: {
            prompt_tokens: 100,
            cached_tokens: 60,
            logprobs: [-1],
            extra: { cache_creation_input_tokens: 30 },
          },
        }),
        { source: "system", message: "", extra: { context_management: { type: "compaction", boundary: "replace" } } },
        { source: "user", message: "S" },
      ]),
    );
    expect(log).toMatchObject({
      format: "atif",
      history: ["system: rules", "prompt: go\n[image]", "turn: look\nsh {}", "result: A", "injected: screen"],
      context: ["system: rules", "injected: S"],
      requests: [{ model: "gpt-5.4", usage: { uncachedInput: 10, cacheRead: 60, cacheWrite: 30 } }],
      doubts: [],
    });
  });

  test("bills embedded sub-agents and not copied context, and checks the totals", async () => {
    const withTotal = (total_prompt_tokens: number) =>
      read(
        trajectory([agent("old", { is_copied_context: true }), agent("own")], {
          subagent_trajectories: [trajectory([agent("sub", { model_name: "other" })])],
          final_metrics: { total_prompt_tokens },
        }),
      );
    expect(await withTotal(200)).toMatchObject({ requests: [{ model: "gpt-5.4" }, { model: "other" }], doubts: [] });
    expect((await withTotal(250)).doubts).toEqual([expect.stringContaining("final_metrics.total_prompt_tokens")]);
  });

  test("tells the sub-agents that it holds from those that it only names", async () => {
    const results = [{ subagent_trajectory_ref: [{ trajectory_id: "held" }, { session_id: "named" }] }];
    const subagent_trajectories = [trajectory([], { trajectory_id: "held" })];
    const log = await read(trajectory([agent("a", { observation: { results } })], { subagent_trajectories }));
    expect(log.subAgents).toEqual({ started: new Set(["held", "named"]), logged: new Set(["held"]) });
  });

  test("totals alone are billed, and not as one long prompt", async () => {
    const steps = ["a", "b"].map((message) => agent(message, { metrics: null }));
    const log = await read(trajectory(steps, { final_metrics: { total_prompt_tokens: 400_000 } }));
    expect(auditLog("", log).costUsd).toBeCloseTo(1, 9);
  });
});

describe("the AI SDK's UIMessage", () => {
  const call = (state: string, fields = {}) => ({ type: "tool-read", toolCallId: state, state, input: {}, ...fields });
  const messages = [
    { role: "user", parts: [{ type: "text", text: "go" }, { type: "file" }] },
    {
      role: "assistant",
      parts: [
        ...[{ type: "step-start" }, call("output-available", { output: [1] }), { type: "data-weather" }],
        ...[{ type: "step-start" }, call("output-error", { type: "dynamic-tool", toolName: "mcp", errorText: "no" })],
        ...[{ type: "step-start" }, { type: "text", text: "done" }, call("input-available")],
      ],
    },
  ];

  test.each([
    ["lines", messages],
    ["a wrapper", { id: "chat", messages }],
  ])("reads %s", async (_, content) => {
    expect(await read(content)).toMatchObject({
      format: "ai-sdk-ui-messages",
      history: [
        "prompt: go\n[file]",
        "turn: read {}",
        "result: [1]",
        "turn: mcp {}",
        "result: no",
        "turn: done\nread {}",
      ],
      unknownEntries: {},
    });
  });

  test("reads version 4's calls, and names usage that it cannot bill", async () => {
    const toolInvocation = { state: "result", toolCallId: "a", toolName: "sh", args: {}, result: "A" };
    const log = await read([
      { role: "assistant", parts: [{ type: "tool-invocation", toolInvocation }], metadata: { totalUsage: {} } },
    ]);
    expect(log).toMatchObject({
      history: ["turn: sh {}", "result: A"],
      doubts: [expect.stringContaining("metadata.totalUsage")],
    });
  });
});

const asked = { role: "user", content: "go" };
test.each([
  ["total_tokens", [{ role: "assistant", usage: { prompt_tokens: 5, completion_tokens: 1, total_tokens: 9 } }]],
  ["usage", { messages: [asked], max_tokens: 9, usage: { prompt_tokens: 5 } }],
  ["totalUsage", [{ role: "assistant", parts: [], totalUsage: { inputTokens: 5 } }]],
])("%s is named where it cannot be billed for sure", async (name, content) => {
  expect((await read(content)).doubts).toEqual([expect.stringMatching(`^${name} `)]);
});

test.each([
  ["Responses items", [asked, { type: "function_call", call_id: "a" }]],
  ["Converse", { messages: [asked, { role: "assistant", content: [{ toolUse: {} }] }] }],
  ["first has no parts", [asked, { role: "assistant", parts: [{ type: "tool-sh", toolCallId: "a" }] }]],
  ["OpenTelemetry", [{ role: "user", parts: [{ type: "text", content: "go" }] }]],
  ["toolCalls", [asked, { role: "assistant", toolCalls: [{ id: "a" }] }]],
  ["Goose", [asked, { role: "user", content: [{ type: "toolResponse", toolResult: {} }] }]],
  ["Amp", { messages: [asked, { role: "user", content: [{ type: "tool_result", toolUseID: "a" }] }] }],
  ["Gemini's contents", [{ role: "user", parts: [{ text: "go" }] }]],
  ["Qwen Code", [{ uuid: "a", parentUuid: null, type: "user", message: { parts: [] } }]],
  ["Cursor", [{ role: "user", message: { content: [] } }]],
  ["Factory Droid", [{ type: "session_start" }, pi.user("go")]],
])("%s is named, and not taken for another format", async (title, content) => {
  await expect(read(content)).rejects.toThrow(new RegExp(`this format is not read: .*${title}`));
});
