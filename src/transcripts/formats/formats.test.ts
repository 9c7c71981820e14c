import { describe, expect, test } from "vitest";
import type { Log } from "../log.js";
import { claude, codex, pi, readShown, scratch, timeAt } from "../logs.testkit.js";

const { save } = scratch();
const read = (content: string | object[]) => readShown(save(content));

describe("pi", () => {
  const linked = (id: string, parentId: string | null, entry: object) => ({ id, parentId, ...entry });

  test("version 1 keeps from an index that counts the header", async () => {
    const compaction = { type: "compaction", summary: "S", firstKeptEntryIndex: 3 };
    const log = await read([pi.header, pi.user("a"), pi.turn(), pi.user("b"), compaction, pi.user("c")]);
    expect(log.context).toEqual(["injected: S", "prompt: b", "prompt: c"]);
  });

  test("version 3 follows the last branch, bills them all, and may keep from a non-message", async () => {
    const log = await read([
      { type: "session", version: 3, id: "s" },
      linked("1", null, pi.user("a")),
      linked("2", "1", pi.turn({ text: "abandoned", input: 7 })),
      linked("3", "1", { type: "branch_summary", summary: "tried" }),
      linked("4", "3", { type: "model_change" }),
      linked("5", "4", pi.turn({ text: "kept", input: 9 })),
      linked("6", "5", { type: "hologram" }),
      linked("7", "6", { type: "compaction", summary: "S", firstKeptEntryId: "4", usage: { input: 11 } }),
    ]);
    expect(log.history).toEqual(["prompt: a", "injected: tried", "turn: kept"]);
    expect(log.context).toEqual(["injected: S", "turn: kept"]);
    expect(log.requests.map(({ usage }) => usage.uncachedInput)).toEqual([7, 9, 11]);
    expect(log.unknownEntries).toEqual({ hologram: 1 });
  });

  test("parents that form a loop do not hang the reader", async () => {
    const log = await read([pi.header, linked("1", "2", pi.user("a")), linked("2", "1", pi.user("b"))]);
    expect(log.history).toEqual(["prompt: a", "prompt: b"]);
  });
});

describe("Claude Code", () => {
  const { line, user, reply, result, call, text } = claude;

  test("joins the lines of a response, and finds the results of parallel calls", async () => {
    const log = await read([
      { type: "file-history-snapshot" },
      line("u", "not in the file", user("go", { timestamp: timeAt(5) })),
      line("a1", "u", reply("m", call("x"), { output_tokens: 1 })),
      line("a2", "a1", reply("m", call("y"), { output_tokens: 40 })),
      line("r2", "a2", result("y", "Y")),
      line("r1", "a1", result("x", "X")),
      line("a3", "r1", reply("n", text("done"))),
      line("p", "a1", { type: "progress" }),
    ]);
    const calls = 'turn: Read {"path":"x"}\nRead {"path":"y"}';
    expect(log.history).toEqual(["prompt: go", calls, "result: Y", "result: X", "turn: done"]);
    expect(log.requests).toMatchObject([{ usage: { output: 40 }, at: Date.parse(timeAt(5)) }, {}]);
  });

  test("drops a rewound branch, sub-agents and notices, but bills every response once", async () => {
    const first = [line("u", null, user("go")), line("a", "u", reply("m", text("one")))];
    const log = await read([
      ...first,
      line("old", "a", user("wrong")),
      line("old2", "old", reply("n", call("x"))),
      line("old3", "old2", result("x", "X")),
      ...first,
      line("new", "a", user("right")),
      line("notice", "new", reply("o", text("API error"), {}, "<synthetic>")),
      line("side", null, { ...reply("p", text("sub-agent")), isSidechain: true }),
    ]);
    expect(log.history).toEqual(["prompt: go", "turn: one", "prompt: right"]);
    expect(log.requests).toHaveLength(3);
  });

  test("a sub-agent's own file is its conversation", async () => {
    expect((await read([line("u", null, user("go", { isSidechain: true }))])).history).toEqual(["prompt: go"]);
  });

  test.each([
    ["injected", user("<command-name>/exit</command-name>")],
    ["injected", user([text("[Request interrupted by user]")])],
    ["injected", user("caveat", { isMeta: true })],
    ["injected", user("done", { origin: { kind: "task-notification" } })],
    ["injected", user("<system-reminder>x</system-reminder>")],
    ["injected", { type: "attachment", attachment: { type: "queued_command", prompt: "also this" } }],
    ["prompt", user("<system-reminder>x</system-reminder> fix it")],
    ["prompt", user("<div> is misaligned")],
  ])("%s: %j", async (kind, fields) => {
    expect((await read([line("u", null, fields)])).entries).toMatchObject([{ kind }]);
  });

  test("applies prunes, and keeps the history behind a compaction", async () => {
    const microcompactMetadata = { tokensSaved: 9, compactedToolIds: ["x"] };
    const before = [
      line("a", null, reply("m", call("x"))),
      line("r", "a", result("x", "X")),
      line("p", "r", { type: "system", subtype: "microcompact_boundary", microcompactMetadata }),
    ];
    expect((await read(before)).context[1]).toBe("result: [tool result cleared]");
    const log = await read([
      ...before,
      line("c", null, { type: "system", subtype: "compact_boundary", logicalParentUuid: "p" }),
      line("s", "c", user("S", { isCompactSummary: true })),
    ]);
    expect(log.history[1]).toBe("result: X");
    expect(log.context).toEqual(["injected: S"]);
  });
});

describe("Codex", () => {
  const { line, item, says, count } = codex;
  const meta = line("session_meta", { id: "s", base_instructions: { text: "rules" } });
  const call = item({ type: "custom_tool_call", call_id: "c", name: "patch", input: "***" });
  const output = item({ type: "custom_tool_call_output", call_id: "c", output: "done" });
  const reads = ({ entries }: Log) =>
    entries.flatMap((entry) => (entry.kind === "turn" ? [entry.request?.usage.cacheRead] : []));

  test("reads items once, and counts usage only when the total moves", async () => {
    const log = await read([
      meta,
      says("user", "<environment_context>"),
      says("user", "go"),
      line("event_msg", { type: "user_message", message: "go" }),
      line("event_msg", { type: "token_count", info: null }),
      ...[call, item({ type: "web_search_call" }), says("assistant", "patching"), count(300, 300, 128)],
      ...[output, count(300, 300, 128)],
    ]);
    expect(log.history.slice(1)).toEqual([
      "injected: <environment_context>",
      "prompt: go",
      'turn: patch {"input":"***"}\npatching',
      "result: done",
    ]);
    expect(log.requests).toMatchObject([{ usage: { uncachedInput: 172, cacheRead: 128 } }]);
  });

  test.each([
    ["before the items", [count(300, 300, 1), call, output, count(700, 400, 2), says("assistant", "ok")]],
    ["after the outputs", [call, output, count(300, 300, 1), says("assistant", "ok"), count(700, 400, 2)]],
  ])("matches usage that is written %s", async (_, lines) => {
    expect(reads(await read([meta, says("user", "go"), ...lines]))).toEqual([1, 2]);
  });

  test.each([
    ["the turn's id", line("turn_context", { turn_id: "01900000-0003-7000" })],
    ["a pause", says("user", "yours", 3)],
  ])("does not bill a fork for its parent's history, which ends at %s", async (_, start) => {
    const log = await read([
      line("session_meta", { id: "01900000-0002-7000", forked_from_id: "parent" }),
      line("session_meta", { id: "parent" }),
      line("turn_context", { turn_id: "01900000-0001-7000" }),
      ...[says("assistant", "parent's"), count(300, 300), start, says("assistant", "own"), count(700, 400)],
    ]);
    expect(log.requests).toMatchObject([{ usage: { uncachedInput: 400 } }]);
  });

  test("a response that never got its count is kept, but marked", async () => {
    const log = await read([meta, call, count(300, 300), output, says("assistant", "cut")]);
    expect(log.entries.filter((entry) => entry.kind === "turn").map((turn) => turn.unfinished)).toEqual([
      undefined,
      true,
    ]);
  });

  test("a compaction swaps in its replacement history and bills nothing", async () => {
    const replacement_history = [says("user", "go").payload, { type: "compaction", encrypted_content: "x" }];
    const compacted = line("compacted", { message: "", replacement_history });
    const log = await read([meta, says("user", "go"), call, count(300, 300), output, compacted, count(300, 0)]);
    expect(log.context).toEqual(["system: rules", "prompt: go"]);
    expect(log.requests).toHaveLength(1);
  });
});

describe("message lists", () => {
  const messages = [
    { role: "user", content: "snapshot", origin: "host" },
    { role: "user", content: [{ type: "text", text: "go" }, { type: "image_url" }] },
    { role: "assistant", tool_calls: [{ id: "a", name: "flat", arguments: "{}" }] },
    { role: "tool", tool_call_ids: ["a"], content: "A" },
    { role: "assistant", content: null, tool_calls: [{ id: "b", function: { name: "wrapped", arguments: "{}" } }] },
    { role: "exit", content: "diff" },
  ];

  test.each([
    ["lines", messages],
    ["an array", JSON.stringify(messages, null, 2)],
    ["messages", JSON.stringify({ messages })],
    ["history", JSON.stringify({ history: messages, trajectory: [{ messages }] }, null, 1)],
  ])("reads %s", async (_, content) => {
    expect(await read(content)).toMatchObject({
      format: "openai-messages",
      history: ["injected: snapshot", "prompt: go\n[image_url]", "turn: flat {}", "result: A", "turn: wrapped {}"],
      warnings: [],
    });
  });

  test("counts DeepSeek's hit once, and tells no cache figures from none read", async () => {
    const twice = { prompt_tokens: 200, prompt_cache_hit_tokens: 128, prompt_tokens_details: { cached_tokens: 128 } };
    const log = await read([
      { role: "assistant", content: "a", extra: { cost: 0.5, response: { model: "d", usage: twice } } },
      { role: "assistant", content: "b", usage: { prompt_tokens: 300 } },
    ]);
    expect(log.requests).toMatchObject([
      { model: "d", cost: 0.5, usage: { uncachedInput: 72, cacheRead: 128 }, cacheUnreported: false },
      { cacheUnreported: true },
    ]);
  });

  test.each([1_780_000_000, 1_780_000_000_000])("reads the time %d", async (created) => {
    const log = await read([{ role: "assistant", content: "a", created, usage: { prompt_tokens: 1 } }]);
    expect(log.requests).toMatchObject([{ at: 1_780_000_000_000 }]);
  });

  test("reads an Anthropic request, or its bare messages", async () => {
    const turns = [
      { role: "user", content: "go" },
      { role: "assistant", content: [{ type: "thinking", thinking: "hm", signature: "x" }, claude.call("x")] },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "x", content: [claude.text("X")] }, claude.text("on")],
      },
    ];
    const history = ["prompt: go", 'turn: hm\nRead {"path":"x"}', "result: X", "prompt: on"];
    expect(await read(JSON.stringify(turns))).toMatchObject({ format: "anthropic-messages", history });
    const request = await read(JSON.stringify({ system: [claude.text("rules")], messages: turns }));
    expect(request.history).toEqual(["system: rules", ...history]);
  });

  test("says so when a file holds a second conversation", async () => {
    const log = await read([{ messages }, { messages }]);
    expect(log.warnings).toEqual(["line 2 is left out: it is another conversation, and a file holds only one"]);
  });
});
