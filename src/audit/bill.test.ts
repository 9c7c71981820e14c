import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claude, codex, pi, scratch, timeAt } from "../transcripts/logs.testkit.js";
import { auditPaths } from "./report.js";

const { save, folder } = scratch();
const usd = (dollars: number) => expect.closeTo(dollars, 9);
const audit = async (...logs: object[][]) =>
  (await auditPaths(logs.map((records, index) => save(records, `${index}.jsonl`)))).report.files;
const costs = async (...logs: object[][]) => (await audit(...logs)).map((file) => file.costUsd);

const tokens = (read: number, write: number, output = 1000) => ({
  input_tokens: 0,
  cache_read_input_tokens: read,
  cache_creation_input_tokens: write,
  output_tokens: output,
});

describe("Claude Code", () => {
  // Sonnet 4.6: $3 in, $0.30 read, $3.75 written, $15 out. Opus 4.7: $5, $0.50, $6.25, $25.
  const reply = (id: string, usage: object, model = "claude-sonnet-4-6") =>
    claude.reply(`msg_${id.repeat(20)}`, claude.text("Done."), usage, model);
  const step = (n: number, usage: object, { model, seconds = 20 * n, ...fields } = {}) => [
    claude.line(`u${n}`, n > 1 ? `a${n - 1}` : null, claude.user("Go.", { timestamp: timeAt(seconds), ...fields })),
    claude.line(`a${n}`, `u${n}`, reply(`${n}`, usage, model)),
  ];
  const first = step(1, tokens(0, 100_000));
  const progress = (output: number) =>
    claude.line("p", "a1", {
      type: "progress",
      data: { type: "agent_progress", message: reply("s", tokens(0, 100_000, output)) },
    });
  const subAgent = [claude.line("s", null, { ...reply("s", tokens(0, 100_000)), isSidechain: true, agentId: "x" })];

  test("a copied session is billed once, in either order, and so are its misses", async () => {
    const resumed = [...first, ...step(2, tokens(100_000, 2000))];
    expect(await costs(first, resumed)).toEqual([usd(0.39), usd(0.0525)]);
    expect(await costs(resumed, first)).toEqual([usd(0.4425), 0]);
    const missed = [...first, ...step(2, tokens(0, 102_000))];
    const files = await audit(first, missed, missed);
    expect(files.map((file) => [file.cacheMisses.length, file.billedElsewhere])).toEqual([
      [0, 0],
      [1, 1],
      [0, 2],
    ]);
  });

  test("a side question's file does not take the bill of the session that it repeats", async () => {
    mkdirSync(join(folder, "project/s/subagents"), { recursive: true });
    save(first, "project/s.jsonl");
    const aside = [...first, ...step(2, tokens(100_000, 2000))].map((line) => ({ ...line, isSidechain: true }));
    save(aside, "project/s/subagents/aside.jsonl");
    const { files } = (await auditPaths([join(folder, "project")])).report;
    expect(files.map((file) => file.costUsd)).toEqual([usd(0.39), usd(0.0525)]);
  });

  test("an id that a gateway repeats is not taken for a copy", async () => {
    const session = (write: number) => [
      claude.line("a", null, claude.reply("1", claude.text("a"), tokens(0, write, 0))),
    ];
    expect(await costs(session(1000), session(2000))).toEqual([usd(0.00125), usd(0.0025)]);
  });

  test("a sub-agent in progress lines is billed, and its own file only for what they lack", async () => {
    expect(await costs([...first, progress(1000)])).toEqual([usd(0.78)]);
    expect(await costs([...first, progress(1000)], subAgent)).toEqual([usd(0.78), 0]);
    expect(await costs([...first, progress(0)], subAgent)).toEqual([usd(0.765), usd(0.015)]);
  });

  test("a sub-agent whose log is not among the files is named as a gap", async () => {
    const log = [
      ...first,
      claude.line("r", "a1", { ...claude.result("c", "Found."), toolUseResult: { agentId: "x" } }),
    ];
    expect((await audit(log))[0].warnings).toEqual([expect.stringContaining("lack the own logs of some sub-agents")]);
    expect((await audit(log, subAgent))[0].warnings).toEqual([]);
  });

  test("each iteration is billed at its own model, and their sum is no prompt", async () => {
    const advisor = { type: "advisor_message", model: "claude-opus-4-7", input_tokens: 52_000, output_tokens: 4000 };
    const session = (firstPass: object) => [
      ...step(1, tokens(0, 50_000, 100)),
      ...step(2, {
        iterations: [{ type: "message", ...firstPass }, advisor, { type: "message", ...tokens(51_000, 1000, 400) }],
      }),
      ...step(3, tokens(52_000, 1000, 100)),
    ];
    expect(await audit(session(tokens(50_000, 1000, 100)))).toMatchObject([
      { costUsd: usd(0.61515), cacheMisses: [], warnings: [] },
    ]);
    expect(await audit(session(tokens(0, 51_000, 100)))).toMatchObject([
      { cacheMisses: [{ turn: 2, lostTokens: 50_000 }] },
    ]);
  });

  test("iterations keep the lifetime of the writes around them", async () => {
    const usage = { ...tokens(0, 100_000), cache_creation: { ephemeral_1h_input_tokens: 100_000 } };
    expect(await costs(step(1, { ...usage, iterations: [tokens(0, 100_000)] }))).toEqual([usd(0.615)]);
  });

  test("fast mode has its price, and explains the miss", async () => {
    const model = "claude-opus-4-7";
    const log = [
      ...step(1, tokens(0, 100_000), { model }),
      ...step(2, { ...tokens(0, 102_000), speed: "fast" }, { model }),
    ];
    expect(await audit(log)).toMatchObject([
      { costUsd: usd(4.625), models: [{ tiersUsd: usd(3.3125) }], cacheMisses: [{ cause: "setting-changed" }] },
    ]);
  });

  test("searches are billed by number, the provider's and the tool's", async () => {
    const searched = step(1, {
      input_tokens: 10_000,
      output_tokens: 1000,
      server_tool_use: { web_search_requests: 5 },
    });
    const toolUseResult = { query: "q", results: [], durationSeconds: 3, searchCount: 2 };
    expect(await costs(searched)).toEqual([usd(0.095)]);
    expect(await costs([...searched, claude.line("r", "a1", { ...claude.result("c", ""), toolUseResult })])).toEqual([
      usd(0.115),
    ]);
  });

  test("an error that is written after the reply does not cut the reply off", async () => {
    const [file] = await audit([
      ...first,
      ...step(2, tokens(0, 101_000), { seconds: 7200 }),
      claude.line("e", "u2", { type: "system", subtype: "api_error" }),
      claude.line("h", "e", { type: "system", subtype: "stop_hook_summary" }),
      ...step(3, tokens(101_000, 1000), { seconds: 7260, parentUuid: "h" }),
    ]);
    expect(file).toMatchObject({ assistantTurns: 3, cacheMisses: [{ cause: "idle", lostTokens: 100_000 }] });
  });

  test("a notice after a rewind does not bring the abandoned turns back", async () => {
    const notice = claude.line("n", "a1", { type: "system", subtype: "local_command" });
    const log = [...first, ...step(2, tokens(0, 9)), notice, ...step(3, tokens(0, 9), { parentUuid: "n" })];
    expect(await audit(log)).toMatchObject([{ assistantTurns: 2 }]);
  });

  test.each([
    ["version-changed", { version: "2" }],
    ["mode-changed", { type: "permission-mode", permissionMode: "plan" }],
    ["tools-changed", { type: "attachment", attachment: { type: "deferred_tools_delta" } }],
    ["retry", { type: "system", subtype: "api_error" }],
    ["skill-loaded", { ...claude.result("c", ""), toolUseResult: { commandName: "review" } }],
    ["sub-agent", { ...claude.result("c", ""), toolUseResult: { totalToolUseCount: 3 } }],
    ["unexplained", { version: "1", permissionMode: "default" }],
  ])("a miss is %s", async (cause, between) => {
    const [file] = await audit([
      ...step(1, tokens(0, 9000), { version: "1", permissionMode: "default" }),
      claude.line("b", "a1", { type: "progress", ...between }),
      ...step(2, tokens(0, 9000), { parentUuid: "b" }),
    ]);
    expect(file.cacheMisses).toMatchObject([{ cause }]);
  });

  test("the provider's own diagnosis of a miss comes before the log's hints", async () => {
    const [prompt, missed] = step(2, tokens(0, 9000), { version: "2" });
    missed.message.diagnostics = { cache_miss_reason: { type: "system_changed" } };
    const [file] = await audit([...step(1, tokens(0, 9000), { version: "1" }), prompt, missed]);
    expect(file.cacheMisses).toMatchObject([{ cause: "system-changed" }]);
  });

  test.each([
    [{ audio_seconds: 3, unused: 0 }, "field audio_seconds is not understood"],
    [{ server_tool_use: { code_requests: 1 } }, "field server_tool_use.code_requests is not understood"],
    [{ input_tokens: null }, "neither prompt_tokens nor input_tokens"],
    [{ speed: "warp" }, "no known price for speed=warp"],
    [{ cache_creation: { ephemeral_5m_input_tokens: 7 } }, "cache_creation does not add up"],
    [{ iterations: [{ type: "message", input_tokens: 5 }] }, "`iterations` is not the sum"],
    [{ iterations: [{ type: "dream", ...tokens(0, 100) }] }, 'unknown type "dream"'],
  ])("%j gets a warning", async (extra, warning) => {
    const [file] = await audit(step(1, { ...tokens(0, 100), ...extra }));
    expect(file.warnings).toEqual([expect.stringContaining(warning)]);
  });
});

describe("Codex", () => {
  // GPT-5.4: $2.50 in, $0.25 read, $15 out, and above 272,000 tokens $5 and $22.50.
  const { line, says, item } = codex;
  const usage = (input: number, output = 1000, cached = 0) => ({
    input_tokens: input,
    cached_input_tokens: cached,
    output_tokens: output,
  });
  const count = (total_token_usage: object, last_token_usage: object, seconds = 0) =>
    line("event_msg", { type: "token_count", info: { total_token_usage, last_token_usage } }, seconds);
  const turn = (seconds = 0) => [
    line("turn_context", { model: "gpt-5.4" }, seconds),
    says("user", "Go.", seconds),
    says("assistant", "Done.", seconds),
  ];
  const meta = (id: string, fields = {}, seconds = 0) => line("session_meta", { id, ...fields }, seconds);
  const opening = [...turn(), count(usage(100_000), usage(100_000))];
  const parent = [meta("p"), ...opening];
  const record = (response_id: string, used: object) => line("token_usage_record", { response_id, usage: used });
  const tier = (service_tier?: string) =>
    line("event_msg", { type: "thread_settings_applied", thread_settings: { service_tier } });

  test("a copy is billed once, and another session of the same size again", async () => {
    expect(await costs(parent, parent, [meta("q"), ...opening])).toEqual([usd(0.265), 0, usd(0.265)]);
  });

  test("a spawned child is billed for its own calls, whether or not it repeats its parent's", async () => {
    const child = meta("c", { source: { subagent: { thread_spawn: { parent_thread_id: "p" } } } }, 60);
    const own = [...turn(60.5), count(usage(202_000, 2000, 100_000), usage(102_000, 1000, 100_000), 60.9)];
    expect(await costs([child, ...opening, ...own], parent)).toEqual([usd(0.045), usd(0.265)]);
    const late = count(usage(9e6), usage(100_000), 65);
    expect(await audit([child, ...turn(60), late])).toMatchObject([{ costUsd: usd(0.265), warnings: [] }]);
  });

  test("a record bills the summary call, and no response twice", async () => {
    const [file] = await audit([
      meta("p"),
      ...[...turn(), record("1", usage(200_000)), count(usage(200_000), usage(200_000))],
      record("fold", usage(201_000, 3000, 200_000)),
      line("compacted", { message: "", replacement_history: [], compaction_response_id: "fold" }),
      count(usage(200_000), usage(0, 0)),
      ...[...turn(), count(usage(210_000, 2000), usage(10_000)), record("2", usage(10_000))],
    ]);
    expect(file).toMatchObject({
      costUsd: usd(0.6525),
      folds: [{ summaryLogged: true, summaryUsd: usd(0.0975) }],
      warnings: [],
    });
  });

  test("what only the total shows is billed, and not as one long prompt", async () => {
    const [file] = await audit([...parent, ...turn(), count(usage(500_000, 5000), usage(100_000))]);
    expect(file).toMatchObject({
      costUsd: usd(5 * 0.265),
      warnings: [expect.stringContaining("total_token_usage rises by more")],
    });
  });

  test("the priority tier lasts until the settings change, and multiplies a long prompt's price", async () => {
    const long = [...turn(), count(usage(400_000, 2000), usage(300_000))];
    expect(await costs([meta("p"), tier("priority"), ...opening, ...long])).toEqual([usd(0.53 + 2 * 1.5225)]);
    expect(await costs([meta("p"), tier("priority"), ...opening, tier(), ...long])).toEqual([usd(0.53 + 1.5225)]);
  });

  test("a search is billed, and opening a page is not", async () => {
    const web = (type: string) => item({ type: "web_search_call", action: { type } });
    expect(await costs([meta("p"), web("search"), web("open_page"), ...opening])).toEqual([usd(0.275)]);
  });
});

describe("pi", () => {
  const session = [pi.header, pi.user("go"), pi.turn({ input: 1000 })];

  test("a fork is billed for what it adds", async () => {
    expect(await costs(session, [...session, pi.turn({ input: 1000, seconds: 1 })])).toEqual([usd(0.004), usd(0.004)]);
  });

  test("calls beside the conversation are billed", async () => {
    const usage = { input: 10, cost: { total: 0.5 } };
    const result = pi.result("c", "found");
    const log = [...session, { type: "usage", usage }, { ...result, message: { ...result.message, usage } }];
    expect(await costs(log)).toEqual([usd(1.004)]);
  });

  test("a total that does not add up is named", async () => {
    const [file] = await audit([pi.header, { type: "usage", usage: { input: 10, totalTokens: 11 } }]);
    expect(file.warnings).toEqual([expect.stringMatching(/^totalTokens is not the sum.*line 2: 11 against 10/)]);
  });
});

test("a list of messages is billed once, at the tier beside its usage", async () => {
  const reply = (content: string) => [
    { role: "assistant", content, model: "gpt-5.4", service_tier: "flex", usage: { prompt_tokens: 100_000 } },
  ];
  expect(await costs(reply("a"), reply("a"), reply("b"))).toEqual([usd(0.125), 0, usd(0.125)]);
  const twice = [...reply("a"), ...reply("a")].map((message) => ({ ...message, id: "chatcmpl-1" }));
  expect(await costs(twice)).toEqual([usd(0.125)]);
  const total = [{ history: [{ role: "user", content: "a" }], info: { model_stats: { instance_cost: 2 } } }];
  expect(await costs(total, total)).toEqual([2, 0]);
});
