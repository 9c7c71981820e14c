import { expect, test } from "vitest";
import { auditPaths } from "../../audit/report.js";
import { assistant, fullTextOf, system, user } from "../../conversation/message.js";
import { auditText } from "../../report/audit/terminal.js";
import { sum } from "../../stats/sum.js";
import { contextAfter } from "../context.js";
import { loadConversation } from "../load.js";
import { scratch } from "../logs.testkit.js";
import { readLog } from "../read.js";
import {
  agentCalls,
  CONVENTIONS,
  exported,
  generations,
  prose,
  STYLES,
  span,
  trace,
  usageOf,
} from "./requests.testkit.js";

const { save } = scratch();
const audit = async (records, options = {}) => (await auditPaths([save(records)], options)).report;
const billOf = (files) => ({
  input: sum(files.map(({ usage }) => usage.uncachedInput + usage.cacheRead + usage.cacheWrite)),
  output: sum(files.map(({ usage }) => usage.output)),
});
const sentIn = (calls) => ({
  input: sum(calls.map((call) => usageOf(call).input)),
  output: sum(calls.map((call) => usageOf(call).output)),
});
const shape = ({ userMessages, assistantTurns, folds }) => [
  userMessages,
  assistantTurns,
  folds.map(({ kind, inferred }) => inferred && kind),
];
const twice = (style) => [1, 12, Array(2).fill(style === "prune" ? "prune" : "compaction")];

test.each(STYLES)("two folds are inferred, and the last context is the one sent: %s", async (style) => {
  for (const reminds of [false, true]) {
    const calls = agentCalls("a", style, reminds);
    const { files } = await audit(trace(calls));
    expect(files.map(shape)).toEqual([twice(style)]);
    expect(billOf(files)).toEqual(sentIn(calls));
    const summarised = style !== "truncate" && style !== "prune";
    expect(files[0].folds.map(({ summaryUsd }) => summaryUsd > 0)).toEqual([summarised, summarised]);
    if (style === "prune" || style === "in-system") continue;
    const { entries } = await readLog(save(trace(calls)), { keepText: true, exactContext: true });
    const { messages, reply } = calls.at(-1);
    expect(contextAfter(entries).map(({ message }) => fullTextOf(message))).toEqual(
      [...messages, reply].map(fullTextOf),
    );
  }
});

test.each([
  ["numbered attributes", (calls) => trace(calls, "numbered")],
  ["OpenInference", (calls) => trace(calls, "openInference")],
  ["Langfuse", generations],
])("%s give the same", async (_, write) => {
  const calls = agentCalls("a", "apart");
  const { files } = await audit(write(calls));
  expect(files.map(shape)).toEqual([twice("apart")]);
  expect(files[0]).toMatchObject({ toolCalls: 12, toolResults: 11, warnings: [] });
  expect(billOf(files)).toEqual(sentIn(calls));
});

test("conversations that run side by side are told apart, and a title is billed but is no conversation", async () => {
  const all = [...STYLES, "never"].map((style) => agentCalls(style.replace("-", ""), style));
  const calls = Array.from({ length: 14 }, (_, index) => all.flatMap((one) => one[index] ?? [])).flat();
  calls.splice(9, 0, { messages: [system("Give a title."), calls[0].messages[1]], reply: assistant("A title") });
  const { files } = await audit(trace(calls));
  expect(files.map(shape)).toEqual([...STYLES.map(twice), [1, 12, []]]);
  expect(files.map(({ conversation }) => conversation)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(billOf(files)).toEqual(sentIn(calls));
});

test("the same task run again, and a rewind, are no folds", async () => {
  const first = agentCalls("a", "never");
  const again = agentCalls("b", "never").map((call) => ({
    ...call,
    messages: call.messages.with(1, first[0].messages[1]),
  }));
  const rewound = { messages: [...first[3].messages, user("Try it another way.")], reply: assistant("Yes.") };
  const { files } = await audit(trace([...first, ...again, rewound]));
  expect(files.map(shape)).toEqual([
    [1, 12, []],
    [1, 12, []],
    [1, 1, []],
  ]);
});

test.each([
  ["the same reply every time", () => "This is all that the model ever says."],
  ["replies that differ", (number) => prose(`reply ${number}`)],
])("in a chat with no tools and no system prompt, a request that quotes it is the summary's: %s", async (_, say) => {
  const calls = [];
  const ask = (messages) => calls[calls.push({ messages, reply: assistant(say(calls.length)) }) - 1].reply;
  for (const tail of [0, 2]) {
    calls.length = 0;
    let context = [];
    for (let turn = 1; turn <= 12; turn++) {
      if (turn === 5 || turn === 9) {
        const older = context.slice(0, context.length - tail);
        context = [user(fullTextOf(ask([user(JSON.stringify(older))]))), ...context.slice(older.length)];
      }
      context = [...context, user(prose(`question ${turn}`))];
      context = [...context, ask(context)];
    }
    expect((await audit(generations(calls))).files.map(shape)).toEqual([[12, 12, ["compaction", "compaction"]]]);
  }
});

test("a changed system prompt is placed to the character", async () => {
  const spans = agentCalls("a", "never")
    .slice(0, 2)
    .map((call, index) => {
      const sent = { ...call, messages: call.messages.with(0, system(`${prose("rules")} It is 10:0${index}.`)) };
      return span(`s${index}`, index, { ...CONVENTIONS.genAi(sent), "gen_ai.usage.cache_read.input_tokens": 0 });
    });
  const report = await audit([exported(...spans)]);
  const offset = `${prose("rules")} It is 10:0`.length;
  expect(report.files[0].cacheMisses).toMatchObject([
    { cause: "system-changed", difference: { path: "system", offset } },
  ]);
  expect(auditText(report)).toContain(`system, offset ${offset}`);
});

test("every view calls the folds inferred, and their losses and wait are measured", async () => {
  const report = await audit(trace(agentCalls("a", "apart")), { losses: true });
  expect(report.files[0].losses.compactions.map(({ waitSeconds }) => Math.round(waitSeconds * 10))).toEqual([5, 5]);
  for (const text of [
    "2 compactions (inferred from the requests)",
    "Each compaction (inferred)",
    "compaction (inferred)",
  ])
    expect(auditText(report)).toContain(text);
});

test("a call is billed once, whichever spans repeat or sum it", async () => {
  const used = (input, output, more = {}) => ({
    "gen_ai.usage.input_tokens": input,
    "gen_ai.usage.output_tokens": output,
    ...more,
  });
  const under = (parentSpanId) => ({ parentSpanId });
  const spans = [
    span("agent", 0, used(700, 70, { "gen_ai.operation.name": "invoke_agent" })),
    span("outer", 1, used(100, 10, { "gen_ai.usage.cache_read.input_tokens": 60 }), under("agent")),
    span("http", 1, {}, under("outer")),
    span("inner", 1, used(100, 10), under("http")),
    span("calls-a-tool", 2, used(200, 20, { "gen_ai.response.id": "r" }), under("agent")),
    span("in-the-tool", 3, used(400, 40), under("calls-a-tool")),
    span("twin", 2, used(200, 20, { "gen_ai.response.id": "r" }), { traceId: "another" }),
  ];
  const { files } = await audit([exported(...spans), exported(spans[3])]);
  expect(files).toMatchObject([{ usage: { uncachedInput: 640, cacheRead: 60, output: 70 }, assistantTurns: 3 }]);
});

test("a trace without messages is billed, and every use of it names the setting", async () => {
  const calls = agentCalls("a", "apart");
  const setting = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
  const { files } = await audit(trace(calls, "blind"), { losses: true });
  expect(billOf(files)).toEqual(sentIn(calls));
  expect(files[0].warnings).toEqual([expect.stringContaining(setting), expect.stringMatching(/^no losses.*OTEL_/)]);
  await expect(loadConversation(save(trace(calls, "blind")), { exactContext: true })).rejects.toThrow(setting);
});

test("messages that were cut short show no fold, and the limits are named", async () => {
  const spans = agentCalls("a", "never").map((call, index) => {
    const attributes = CONVENTIONS.genAi(call);
    return span(`s${index}`, index, {
      ...attributes,
      "gen_ai.input.messages": attributes["gen_ai.input.messages"].slice(0, 3000),
    });
  });
  const { files } = await audit([exported(...spans)]);
  expect(files.flatMap(({ folds }) => folds)).toEqual([]);
  expect(sum(files.map(({ assistantTurns }) => assistantTurns))).toBe(12);
  expect(files[0].warnings[0]).toContain("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT");
});

test.each([
  [{ input: 40, input_cached_tokens: 60, output: 5, output_reasoning_tokens: 5, total: 110 }, 0],
  [{ input: 100, input_cached_tokens: 60, output: 10, output_reasoning_tokens: 5, total: 110 }, 0],
  [{ input: "40", input_cached_tokens: "60", output: "10" }, 0],
  [{ input: 40, cache_read_input_tokens: 60, cache_creation_input_tokens: 7, output: 10 }, 7],
])("Langfuse's usage %j", async (usageDetails, cacheWrite) => {
  const [generation] = generations(agentCalls("a", "never"));
  const { files } = await audit([{ data: [{ ...generation, usageDetails }] }]);
  expect(files[0].usage).toEqual({ uncachedInput: 40, cacheRead: 60, cacheWrite, output: 10 });
});
