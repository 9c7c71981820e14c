// Times `foldcheck audit` against reading the same lines and calling JSON.parse.
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const SAMPLE = new URL("../fixtures/transcripts/queue-migration.jsonl", import.meta.url);
/** A document is parsed whole, and is refused past 64 MiB. */
const DOCUMENT_MEGABYTES = 20;

export const BASELINE = `
  import { createReadStream, readdirSync, readFileSync } from "node:fs";
  import { createInterface } from "node:readline";
  for (const name of readdirSync(process.argv[1])) {
    const path = process.argv[1] + "/" + name;
    if (name.endsWith(".json")) JSON.parse(readFileSync(path, "utf8"));
    else for await (const line of createInterface({ input: createReadStream(path) })) JSON.parse(line);
  }`;
const REPORT_RESOURCES = `data:text/javascript,${encodeURIComponent(`
  import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`)}`;

const piHeader = () => [{ type: "session", version: 3 }];
const piRound = ({ id, parent, at, text, output, read }) => [
  {
    type: "message",
    id: `a${id}`,
    parentId: parent && `r${parent}`,
    timestamp: new Date(at).toISOString(),
    message: {
      role: "assistant",
      content: [
        { type: "text", text },
        { type: "toolCall", id: `toolu_${id}`, name: "read", arguments: { path: `src/${id}.ts` } },
      ],
      api: "anthropic-messages",
      provider: "anthropic",
      model: "claude-sonnet-4-5",
      usage: {
        ...{ input: 3, output: 150, cacheRead: read, cacheWrite: 60_000 - read },
        cost: { input: 9e-6, output: 0.00225, cacheRead: read * 3e-7, cacheWrite: (60_000 - read) * 3.75e-6 },
      },
      stopReason: "toolUse",
      timestamp: at,
    },
  },
  {
    type: "message",
    id: `r${id}`,
    parentId: `a${id}`,
    timestamp: new Date(at).toISOString(),
    message: { role: "toolResult", toolCallId: `toolu_${id}`, content: [{ type: "text", text: output }] },
  },
];

function claudeCodeRound({ file, id, parent, at, text, output, read, prompt = 60_000 }) {
  const uuid = (kind, number) => `0000000${kind}-0000-4000-8000-${String(number).padStart(12, "0")}`;
  const line = (kind, parentUuid, type, message) => ({
    ...{ parentUuid, isSidechain: false, userType: "external", cwd: "/home/dev/project", sessionId: uuid(0, 0) },
    ...{ version: "2.1.14", gitBranch: "main", type, message, uuid: uuid(kind, id), timestamp: new Date(at) },
  });
  const reply = (block) => ({
    ...{ id: `msg_${file}_${id}`, role: "assistant", model: "claude-sonnet-4-5-20250929", content: [block] },
    usage: {
      input_tokens: 3,
      output_tokens: 150,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: prompt - read,
    },
  });
  const result = { type: "tool_result", tool_use_id: `toolu_${id}`, content: output };
  return [
    line(1, parent && uuid(3, parent), "assistant", reply({ type: "text", text })),
    line(
      2,
      uuid(1, id),
      "assistant",
      reply({ type: "tool_use", id: `toolu_${id}`, name: "Read", input: { path: `src/${id}.ts` } }),
    ),
    { ...line(3, uuid(2, id), "user", { role: "user", content: [result] }), toolUseResult: { stdout: output } },
  ];
}

const codexHeader = (file) => [
  { type: "session_meta", payload: { id: `bench-${file}` } },
  { type: "turn_context", payload: { model: "gpt-5.4" } },
];
function codexRound({ id, at, text, output, read }) {
  const line = (type, payload) => ({ timestamp: new Date(at), type, payload });
  const count = (turns) => ({
    input_tokens: 60_000 * turns,
    cached_input_tokens: read * turns,
    output_tokens: 150 * turns,
  });
  return [
    line("event_msg", { type: "agent_message", message: text }),
    line("response_item", { type: "message", role: "assistant", content: [{ type: "output_text", text }] }),
    line("response_item", {
      type: "function_call",
      name: "shell",
      arguments: `{"cmd":"cat src/${id}.ts"}`,
      call_id: `call_${id}`,
    }),
    line("event_msg", { type: "token_count", info: { total_token_usage: count(id), last_token_usage: count(1) } }),
    line("event_msg", { type: "exec_command_end", call_id: `call_${id}`, aggregated_output: output }),
    line("response_item", { type: "function_call_output", call_id: `call_${id}`, output }),
  ];
}

/**
 * A compaction every 100 turns, between which the prompt grows from 50,000 to 170,000 tokens, as Claude Code's does.
 * Each version of the text is read for 150 turns, so some lines are new and some old.
 */
function compactingRound(round) {
  const versioned = (text) => text.replaceAll("\n", ` // v${Math.floor(round.id / 150)}\n`);
  const prompt = 50_000 + 1200 * ((round.id - 1) % 100);
  const read = round.read && (prompt === 50_000 ? 40_000 : prompt - 1200);
  const records = claudeCodeRound({ ...round, output: versioned(round.output), prompt, read });
  if (round.id % 100 !== 0) return records;
  const [result] = records.splice(-1);
  const summary = { type: "user", isCompactSummary: true, message: { role: "user", content: round.text } };
  return [
    ...records,
    { ...result, uuid: `result-${round.id}` },
    { type: "system", subtype: "compact_boundary", uuid: `boundary-${round.id}`, parentUuid: null },
    { ...summary, uuid: result.uuid, parentUuid: `boundary-${round.id}` },
  ];
}

const chatRound = ({ file, id, text, output, read }) => [
  {
    ...{ id: `chatcmpl-${file}-${id}`, role: "assistant", content: text, model: "gpt-5.4" },
    tool_calls: [
      { id: `call_${id}`, type: "function", function: { name: "read", arguments: `{"path":"src/${id}.ts"}` } },
    ],
    usage: { prompt_tokens: 60_000, completion_tokens: 150, prompt_tokens_details: { cached_tokens: read } },
  },
  { role: "tool", tool_call_id: `call_${id}`, content: output },
];

function uiRound({ id, text, output }) {
  const call = {
    type: "tool-read",
    toolCallId: `call_${id}`,
    state: "output-available",
    input: { path: `src/${id}.ts` },
    output,
  };
  return [{ id: `${id}`, role: "assistant", parts: [{ type: "step-start" }, { type: "text", text }, call] }];
}

const anthropicRound = ({ file, id, text, output, read }) => [
  {
    ...{ id: `msg_${file}_${id}`, role: "assistant", model: "claude-sonnet-4-5" },
    content: [
      { type: "text", text },
      { type: "tool_use", id: `toolu_${id}`, name: "read", input: { path: `src/${id}.ts` } },
    ],
    usage: { input_tokens: 60_000 - read, output_tokens: 150, cache_read_input_tokens: read },
  },
  { role: "user", content: [{ type: "tool_result", tool_use_id: `toolu_${id}`, content: output }] },
];

function opencodeRound({ file, id, at, text, output, read }) {
  const billed = { cost: 0, tokens: { total: 60_150, input: 60_000 - read, output: 150, cache: { read, write: 0 } } };
  const state = { status: "completed", input: { path: `src/${id}.ts` }, output, time: { start: at, end: at } };
  return [
    {
      info: { id: `msg_${file}_${id}`, role: "assistant", time: { created: at }, modelID: "gpt-5.4", ...billed },
      parts: [
        { type: "step-start" },
        { type: "text", text },
        { type: "tool", callID: `call_${id}`, tool: "read", state },
        { type: "step-finish", ...billed },
      ],
    },
  ];
}

const atifRound = ({ id, at, text, output, read }) => [
  {
    ...{ step_id: id, timestamp: new Date(at), source: "agent", model_name: "gpt-5.4", message: text },
    tool_calls: [{ tool_call_id: `call_${id}`, function_name: "read", arguments: { path: `src/${id}.ts` } }],
    observation: { results: [{ source_call_id: `call_${id}`, content: output }] },
    metrics: { prompt_tokens: 60_000, completion_tokens: 150, cached_tokens: read },
  },
];

/** Each has its first records, those of one turn, and what wraps them if a file is one document. */
export const FORMATS = {
  "claude-code": [() => [], claudeCodeRound],
  pi: [piHeader, piRound],
  codex: [codexHeader, codexRound],
  "openai-messages": [() => [], chatRound],
  "anthropic-messages": [() => [], anthropicRound],
  "ai-sdk-ui-messages": [() => [], uiRound],
  opencode: [() => [], opencodeRound, (messages) => ({ info: {}, messages })],
  atif: [() => [], atifRound, (steps) => ({ schema_version: "ATIF-v1.6", steps })],
};

/** Files in each format by turns, with the sample's tool output, and a cache miss on every 25th turn. */
function generate(folder, megabytes, files, formats) {
  const messages = readFileSync(SAMPLE, "utf8")
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).message ?? []);
  const textsOf = (role) =>
    messages
      .filter((message) => message.role === role)
      .flatMap(({ content }) => content.flatMap((block) => block.text ?? []));
  const [texts, outputs] = [textsOf("assistant"), textsOf("toolResult")];
  const pick = (list, index) => list[index % list.length];
  let turns = 0;
  for (let file = 0; file < files; file++) {
    const [header, round, wrap] = pick(formats, file);
    const descriptor = openSync(join(folder, `${file}.${wrap ? "json" : "jsonl"}`), "w");
    const held = [];
    const write = (records) => {
      const lines = records.map((record) => `${JSON.stringify(record)}\n`).join("");
      if (!wrap) return writeSync(descriptor, lines);
      held.push(...records);
      return lines.length;
    };
    for (let id = 1, bytes = write(header(file)); bytes < (megabytes * 1e6) / files; id++, turns++) {
      // Two of the sample's results at a time bring the mean line to that of real logs, about 2 KB.
      const output = pick(outputs, id) + pick(outputs, id + 7);
      const at = Date.UTC(2026, 5, 1 + (file % 100)) + id * 10_000 + file;
      bytes += write(
        round({ file, id, parent: id - 1 || null, at, text: pick(texts, id), output, read: id % 25 ? 59_000 : 0 }),
      );
    }
    if (wrap) writeSync(descriptor, JSON.stringify(wrap(held), null, 2));
    closeSync(descriptor);
  }
  return turns;
}

export function measure(args) {
  const options = { stdio: ["ignore", "pipe", "inherit", "pipe"], encoding: "utf8", maxBuffer: 2 ** 30 };
  const { status, output } = spawnSync(process.execPath, ["--import", REPORT_RESOURCES, ...args], options);
  if (status !== 0) throw new Error(`The benchmark's process ended with status ${status}.`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output[3]);
  return { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, rssMb: (maxRSS * 1024) / 1e6, stdout: output[1] };
}

/** `ours` and `baseline` are seconds of CPU time, start-up included. */
export function benchAudit({ megabytes, files, format }) {
  const folder = mkdtempSync(join(tmpdir(), "foldcheck-bench-"));
  try {
    const fewest = FORMATS[format]?.[2] ? Math.ceil(megabytes / DOCUMENT_MEGABYTES) : 1;
    const formats = format ? [FORMATS[format]] : Object.values(FORMATS);
    const turns = generate(folder, megabytes, Math.max(files, fewest), formats);
    const baseline = measure(["--input-type=module", "--eval", BASELINE, folder]);
    const ours = measure([CLI, "audit", folder, "--json"]);
    const audited = JSON.parse(ours.stdout).files.reduce((sum, file) => sum + file.assistantTurns, 0);
    if (audited !== turns) throw new Error(`The audit found ${audited} of ${turns} turns.`);
    return {
      ours: ours.cpuSeconds,
      baseline: baseline.cpuSeconds,
      peakRssMb: ours.rssMb,
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** One log that compacts, audited plainly, with `--losses`, and with `--what-if` as well. */
export function benchLosses(megabytes) {
  const folder = mkdtempSync(join(tmpdir(), "foldcheck-bench-"));
  try {
    generate(folder, megabytes, 1, [[() => [], compactingRound]]);
    const [plain, losses, both] = [[], ["--losses"], ["--losses", "--what-if"]].map((flags) =>
      measure([CLI, "audit", folder, "--json", ...flags]),
    );
    if (!JSON.parse(losses.stdout).losses.rereadTokens) throw new Error("The audit found no re-reads.");
    if (!JSON.parse(both.stdout).tradeOffs.options.some((option) => option.savedUsd > 0))
      throw new Error("The what-if found no saving.");
    return { plain, losses, both };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
