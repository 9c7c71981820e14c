// Times `foldcheck audit` on logs of requests, against reading the same lines and calling JSON.parse.
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openLogFile } from "../dist/serve/log-file.js";
import { BASELINE, measure } from "./audit.mjs";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const SAMPLE = new URL("../fixtures/transcripts/queue-migration.jsonl", import.meta.url);
const [SIDE_BY_SIDE, TURNS_TO_FOLD, TURNS] = [4, 30, 120];
const MODEL = "gpt-5.4";
const outputs = readFileSync(SAMPLE, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line).message)
  .filter((message) => message?.role === "toolResult")
  .map(({ content }) => content[0].text);

/** The calls of an agent that reads files, and asks for a summary every 30 turns. */
function* conversation(name) {
  const system = { role: "system", content: outputs.slice(0, 4).join("\n") };
  let context = [{ role: "user", content: `Do task ${name}.` }];
  for (let turn = 1; turn <= TURNS; turn++) {
    const folds = turn % TURNS_TO_FOLD === 0;
    if (folds) {
      const content = `${name}-${turn} is where the work stands now.\n`.repeat(40);
      const quoted = { role: "user", content: context.map((message) => message.content).join("\n") };
      yield { messages: [{ role: "system", content: "Sum up." }, quoted], reply: { role: "assistant", content } };
      context = [{ role: "user", content }, ...context.slice(-4)];
    }
    const id = `call_${`${name}_${turn}`.padStart(24, "0")}`;
    const called = { id, type: "function", function: { name: "read", arguments: `{"path":"src/${turn}.ts"}` } };
    const reply = { role: "assistant", content: "", tool_calls: [called] };
    yield { messages: [system, ...context], reply, isTurn: true, folds };
    const output = [0, 7, 11].map((step) => outputs[(turn + step) % outputs.length]).join("\n");
    context = [
      ...context,
      reply,
      { role: "tool", tool_call_id: id, content: output.replaceAll("\n", ` ${name}.${turn}\n`) },
    ];
  }
}

function partsOf({ role, content, tool_calls, tool_call_id: id }) {
  if (tool_calls) return { role, parts: tool_calls.map(({ id, function: f }) => ({ type: "tool_call", id, ...f })) };
  return { role, parts: [id ? { type: "tool_call_response", id, response: content } : { type: "text", content }] };
}

function flattened(prefix, messages) {
  return messages.flatMap(({ tool_calls: [call] = [], ...fields }, index) => {
    const at = "tool_calls.0.tool_call";
    const { name, arguments: input } = call?.function ?? {};
    const called = call && {
      [`${at}.id`]: call.id,
      [`${at}.function.name`]: name,
      [`${at}.function.arguments`]: input,
    };
    return Object.entries({ ...fields, ...called }).map(([key, text]) => [`${prefix}.${index}.message.${key}`, text]);
  });
}

function span({ number, at }, pairs) {
  const counts = [
    ["gen_ai.usage.input_tokens", 30_000],
    ["gen_ai.usage.output_tokens", 150],
  ];
  const attributes = [["gen_ai.request.model", MODEL], ...counts, ...pairs].map(([key, value]) => ({
    key,
    value: typeof value === "number" ? { intValue: value } : { stringValue: value },
  }));
  const spans = [{ traceId: `${number}`, spanId: "1", startTimeUnixNano: `${at}000000`, attributes }];
  return { resourceSpans: [{ scopeSpans: [{ spans }] }] };
}

const lines = (recordOf) => (path) => {
  const file = openSync(path, "w");
  return { add: (call) => writeSync(file, `${JSON.stringify(recordOf(call))}\n`), close: () => closeSync(file) };
};

function serveLog(path) {
  const file = openLogFile(path, console.error);
  const usage = { prompt_tokens: 30_000, completion_tokens: 150 };
  const add = ({ number, at, messages, reply: message }) => {
    const [request, response] = [
      { model: MODEL, messages },
      { choices: [{ message }], usage },
    ].map((body) => JSON.stringify(body));
    file.add(
      { number, path: "/v1/chat/completions", status: 200, reported: {} },
      { request, response, at, endedAt: at },
    );
  };
  return { add, close: file.close };
}

export const REQUEST_FORMATS = {
  "OTLP with the GenAI conventions": lines((call) =>
    span(call, [
      ["gen_ai.input.messages", JSON.stringify(call.messages.map(partsOf))],
      ["gen_ai.output.messages", JSON.stringify([partsOf(call.reply)])],
    ]),
  ),
  "OTLP with OpenInference": lines((call) =>
    span(call, [...flattened("llm.input_messages", call.messages), ...flattened("llm.output_messages", [call.reply])]),
  ),
  Langfuse: lines(({ number, at, messages, reply }) => ({
    ...{ id: "1", traceId: `${number}`, type: "GENERATION", startTime: new Date(at), model: MODEL },
    ...{ input: messages, output: reply, usageDetails: { input: 30_000, output: 150 } },
  })),
  "serve --log": serveLog,
};

/** `ours` and `baseline` are seconds of CPU time, start-up included. `megabytes` is the size of the file. */
export function benchRequests(format, megabytes) {
  const folder = mkdtempSync(join(tmpdir(), "foldcheck-bench-"));
  try {
    const path = join(folder, "requests.jsonl");
    const file = REQUEST_FORMATS[format](path);
    const written = { assistantTurns: 0, compactions: 0 };
    const agents = [];
    for (let number = 0; statSync(path).size < megabytes * 1e6; number++) {
      const slot = number % SIDE_BY_SIDE;
      let call = agents[slot]?.next().value;
      if (!call) {
        agents[slot] = conversation(number);
        call = agents[slot].next().value;
      }
      file.add({ ...call, number, at: Date.UTC(2026, 5, 1) + number * 1000 });
      if (call.isTurn) written.assistantTurns++;
      if (call.folds) written.compactions++;
    }
    file.close();
    const baseline = measure(["--input-type=module", "--eval", BASELINE, folder]);
    const ours = measure([CLI, "audit", folder, "--json"]);
    for (const [name, count] of Object.entries(written)) {
      const found = JSON.parse(ours.stdout).files.reduce((sum, log) => sum + log[name], 0);
      if (found !== count) throw new Error(`The audit of ${format} found ${found} of ${count} ${name}.`);
    }
    return { ours: ours.cpuSeconds, baseline: baseline.cpuSeconds, peakRssMb: ours.rssMb };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
