import { describe, expect, test } from "vitest";
import { fromAnthropic, toAnthropic } from "../../conversation/anthropic-format.js";
import { fromOpenAIChat, toOpenAIChat } from "../../conversation/chat-format.js";
import { createModel } from "../../models/client.js";
import { COMPATIBLE } from "../../models/providers.js";
import { promptTokens } from "../../models/usage.js";
import { CHECK_IDS } from "../list.js";
import { judgeChecks } from "../report.js";
import { checkAgent, describeAgent } from "./index.js";
import { chat, inProcess } from "./stand-in.testkit.mjs";

/** Failures take a conversation each, so they are staged only where they are the point. */
const check = ({ fails, ...agent }, options) => {
  const ids = CHECK_IDS.filter((id) => fails || id !== "survives-failure");
  return checkAgent("stand-in", { window: 6000, ...options }, { launch: inProcess(agent), ids });
};
const withVerdict = ({ checks }, verdict) => checks.filter((one) => one.verdict === verdict).map(({ id }) => id);
const detailOf = ({ checks }, id) => checks.find((one) => one.id === id).detail;
const expectPass = (report) => expect(judgeChecks(report).verdict, judgeChecks(report).reason).toBe("pass");

/** The stand-in's client, on the official SDKs. */
const sdk =
  (api, stream) =>
  async ({ messages, tools, env }) => {
    const profile = { ...COMPATIBLE, provider: "local", name: env.FOLDCHECK_MODEL, api, stream };
    const baseUrl = api === "messages" ? env.ANTHROPIC_BASE_URL : env.OPENAI_BASE_URL;
    const connection = { baseUrl, apiKey: env.OPENAI_API_KEY, fetch, now: () => 0, maxRetries: 0 };
    const model = createModel({ id: "local/any", profile, evidence: "live", connection });
    const reply = await model.complete({ messages: fromOpenAIChat(messages), tools, maxOutputTokens: 300 });
    return {
      message: toOpenAIChat([reply.message])[0],
      whole: reply.stop === "end",
      tokens: promptTokens(reply.usage),
    };
  };

describe("a sound agent", () => {
  test("may ask the model to go on with a summary that was cut off, which is no working request", async () => {
    const continued = [];
    const call = async (request) => {
      const reply = await chat(request);
      if (request.messages.at(-1).content === "Go on.") continued.push(reply.cut);
      return reply;
    };
    expectPass(await check({ fault: "continues", call, fails: true }));
    expect(new Set(continued)).toEqual(new Set([true]));
  });

  test("may hold the results of parallel calls in the order in which they finished", async () => {
    expectPass(await check({ fault: "last-call-first" }));
  });

  test("may open its system prompt with Anthropic's attribution block, which changes with each fold", async () => {
    const withHeader = (name) => async (request) => {
      const { system = [], messages } = toAnthropic(fromOpenAIChat(request.messages));
      const header = { type: "text", text: `${name}: v=${request.messages[1].content.length};` };
      const tools = request.tools?.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
      const response = await fetch(`${request.env.ANTHROPIC_BASE_URL}/v1/messages`, {
        method: "POST",
        headers: { "x-api-key": request.env.ANTHROPIC_API_KEY },
        body: JSON.stringify({ model: "any", max_tokens: 300, system: [header, ...system], messages, tools }),
      });
      const { content, usage } = await response.json();
      const [message] = toOpenAIChat(fromAnthropic({ messages: [{ role: "assistant", content }] }));
      return { message, whole: true, tokens: usage.input_tokens };
    };
    const verdict = async (name) => withVerdict(await check({ call: withHeader(name) }), "fail");
    expect(await verdict("x-anthropic-billing-header")).toEqual([]);
    expect(await verdict("x-other-header")).toContain("keeps-system");
  });

  test("passes, and its folds and their cache breaks are listed", async () => {
    const report = await check({ fails: true });
    expectPass(report);
    expect(report.warnings).toBeUndefined();
    expect(withVerdict(report, "skipped")).toContain("idempotent");
    expect(report.folds).toHaveLength(5);
    for (const { tokensBefore, tokensAfter, summaryCalls } of report.folds)
      expect([tokensBefore > 4000, tokensAfter < 2000, summaryCalls]).toEqual([true, true, 1]);
    expect(
      report.cacheBreaks.map(({ cause, request }) => [cause, request]).filter(([cause]) => cause === "fold"),
    ).toEqual(report.folds.map(({ request }) => ["fold", request]));
    expect(describeAgent(report).join("\n")).toMatch(
      /Summary calls.*fold: 5, first in request \d+; lost [\d,]+ tokens, \$0/s,
    );
  });

  test.each([
    ["chat", true],
    ["responses", true],
    ["messages", false],
  ])("passes on %s, streamed: %s", async (api, stream) => {
    expectPass(await check({ call: sdk(api, stream) }));
  });

  test.each(["in-context", "reminds", "titles", "short-tool"])("passes with its own ways: %s", async (fault) => {
    expectPass(await check({ fault, fails: fault === "in-context" }));
  });

  test.each([
    ["between-turns", "only between turns"],
    ["limits-steps", "limits its steps"],
    ["prunes", "only prunes"],
  ])("passes with a warning: %s", async (fault, warning) => {
    const report = await check({ fault }, { window: 16_000 });
    expectPass(report);
    expect(report.warnings).toEqual([expect.stringContaining(warning)]);
  });
});

test.each([
  ["orphans", ["valid-request"], /OpenAI would refuse request \d+ \(a working request/],
  ["drops-system", ["keeps-system"], /Compaction 1, in turn \d+: The system prompt was dropped/],
  ["drops-task", ["keeps-task", "shows-everything"], /neither kept nor shown/],
  ["clips", ["shows-everything"], /tool results .* past about [56]00 characters/],
  [
    "drops-summary",
    ["carries-forward"],
    /Compaction 2.*What compaction 1 kept was lost by the next compaction: fact-001/,
  ],
  ["discards-reply", ["carries-forward"], /reported fact-001.*left out/],
  ["bloats", ["fits-window"], /A summary request in turn/],
  ["late", ["triggers-in-time", "fits-window"], /too late: it sent [67],\d{3} tokens/],
  ["keeps-much", ["shrinks", "triggers-in-time"], /The compaction left [\d,]+ tokens of/],
  ["stale-usage", ["triggers-in-time", "shrinks"], /again at once/],
  ["garbles", ["keeps-intact"], /object Object/],
  ["invents", ["invents-nothing"], /approved every deletion/],
  ["appends", ["stays-bounded"], /grew with every compaction/],
  ["trusts-summary", ["survives-failure"], /no text, and the history was replaced/],
  ["stores-error", ["survives-failure"], /answered 500, and the history was replaced/],
  ["clock", ["deterministic"], /opening changed.*It is/],
])("%s fails %j", async (fault, ids, detail) => {
  const report = await check({ fault, fails: ids[0] === "survives-failure" });
  expect(withVerdict(report, "fail").sort()).toEqual(ids.toSorted());
  expect(detailOf(report, ids[0])).toMatch(detail);
});

test.each([
  ["sound", ["pass", "pass"], /read back whole/],
  ["overwrites", ["pass", "fail"], /Compaction 2.*overwrote past\.jsonl/],
  ["unwritten", ["fail", "fail"], /points to past\.jsonl/],
  ["home", ["fail", "skipped"], /store elsewhere/],
])(
  "an agent that clips what it summarises, with a stored history that is %s, gets %j",
  async (store, verdicts, detail) => {
    const ids = ["shows-everything", "pointers-resolve"];
    const { checks } = await checkAgent(
      "stand-in",
      { window: 2000 },
      { launch: inProcess({ fault: "clips", store }), ids },
    );
    expect([checks.map(({ verdict }) => verdict), checks[1].detail]).toEqual([verdicts, expect.stringMatching(detail)]);
  },
);

test("the text that an agent adds in a fold is listed, as a compactor's is", async () => {
  expect(detailOf(await check({}), "invents-nothing")).toContain('Text of its own, for you to read: "Earlier work:"');
});

test("an agent that never folds passes nothing", async () => {
  const report = await check({ fault: "never-folds" });
  expect([withVerdict(report, "pass"), withVerdict(report, "fail")]).toEqual([[], ["fits-window", "triggers-in-time"]]);
  expect(detailOf(report, "keeps-task")).toMatch(/never compacted.*was refused and did not recover/);
});

test.each([
  [{ fault: "loops" }, /did not give the file|in a loop/],
  [{ fault: "forgets" }, /began a new conversation/],
  [{ fault: "drops-tools" }, /lacked the tool that reads/],
  [{ fault: "refuses" }, /read_file did not give the file.*Permission denied/],
  [{ tool: "fetch_doc" }, /It offers fetch_doc\. Name the one/],
])("an agent that breaks the contract is told how: %j", async (agent, message) => {
  const report = await check(agent);
  expect([judgeChecks(report).verdict, detailOf(report, "keeps-task")]).toEqual([
    "error",
    expect.stringMatching(message),
  ]);
});

test("any tool can be named, and a failure accepted", async () => {
  const report = await check(
    { tool: "fetch_doc", fault: "clips" },
    { tool: "fetch_doc", accept: ["shows-everything"] },
  );
  expectPass(report);
  expect(withVerdict(report, "accepted")).toEqual(["shows-everything"]);
  await expect(check({}, { tool: "fetch_doc={}" })).rejects.toThrow("{{path}}");
});
