import { describe, expect, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { bodyFor, prose } from "../simulator/simulator.testkit.js";
import { describeExplanation, explainCacheBreaks } from "./explain.js";

const RULES = prose("the rules", 2500);
const tool = (name, properties = { a: {}, b: {} }) => ({ name, description: name, parameters: { properties } });
const tools = [tool("read"), tool("write")];
const round = (n) => toolRound({ id: `c${n}`, name: "read", input: { n } }, { content: prose(`file ${n}`, 1000) });
const turns = (count, prompt = RULES, task = "Review it.") => [
  system(prompt),
  user(task),
  ...Array.from({ length: count }, (_, n) => round(`${task.length}${n}`)).flat(),
];
const causes = ({ breaks }) => breaks.map(({ cause }) => cause);

describe.each(["sim/anthropic", "sim/openai", "sim/deepseek", "sim/openai/gpt-5.4-mini"])("%s", (model) => {
  const body = (messages, more) => bodyFor(model, { messages, tools, ...more });
  const explain = (...requests) => explainCacheBreaks(requests, { model });

  test("an agent that only appends keeps the cache, also in two conversations at once", () => {
    const other = (count) => body(turns(count, prose("another agent", 2500).toUpperCase(), "Write the notes."));
    const result = explain(body(turns(0)), other(0), body(turns(1)), other(1), other(2), body(turns(2)));
    expect(result).toMatchObject({ kept: true, breaks: [], lostTokens: 0 });
  });

  test("a clock in the system prompt", () => {
    const at = (time, count) => body(turns(count, `It is ${time}.\n${RULES}`));
    const { kept, breaks } = explain(at("10:00", 1), at("10:05", 2), at("10:09", 3));
    expect(kept).toBe(false);
    const place = { offset: 10, before: expect.stringContaining("10:00"), after: expect.stringContaining("10:05") };
    expect(breaks).toMatchObject([
      { cause: "system-changed", request: 2, previous: 1, place },
      { cause: "system-changed", request: 3, previous: 2 },
    ]);
    expect(breaks[0].lostTokens).toBeGreaterThan(countTokens(turns(1)) - 128);
    expect(breaks[0].lostUsd).toBeGreaterThan(0);
  });

  test.each([
    ["in another order", tools.toReversed()],
    ["with keys in another order", [tool("read", { b: {}, a: {} }), tool("write")]],
    ["left out", []],
  ])("tools %s", (_, changed) => {
    const { breaks } = explain(body(turns(1)), body(turns(2), { tools: changed }));
    expect(breaks).toMatchObject([{ cause: "tools-changed", place: { path: "tools[0]" } }]);
  });

  test("a pruned result loses what follows it, and not what it replaced", () => {
    const pruned = turns(4).with(3, { ...turns(4)[3], content: "[pruned]" });
    const { breaks } = explain(body(turns(0)), body(turns(3)), body(pruned));
    expect(breaks).toMatchObject([
      { cause: "history-rewritten", previous: 2, place: { offset: 0, after: "[pruned]" } },
    ]);
    expect(breaks[0].lostTokens).toBeGreaterThan(2000);
    expect(breaks[0].lostTokens).toBeLessThan(2300);
  });

  test("after a summary request without tools, the fold is not blamed on the tools", () => {
    const summarise = body([...turns(3), user("Summarise.")], { tools: [] });
    const folded = body([system(RULES), user("So far: files were read."), ...turns(3).slice(-2)]);
    expect(causes(explain(body(turns(3)), summarise, folded))).toEqual(["tools-changed", "fold"]);
  });

  test("another reasoning level", () => {
    const { breaks } = explain(body(turns(1)), body(turns(2), { reasoning: "high" }));
    expect(breaks).toMatchObject([{ cause: "setting-changed", place: { after: 'reasoning: "high"' } }]);
  });

  test("a new conversation may have other settings", () => {
    expect(explain(body(turns(0)), body(turns(1)), body(turns(0), { reasoning: "high" })).kept).toBe(true);
  });

  test("tool choice none, where the provider minds", () => {
    const result = explain(body(turns(1)), body(turns(2), { toolChoice: "none" }));
    expect(causes(result)).toEqual(model.includes("openai") ? [] : ["setting-changed"]);
  });

  test("a long pause, which makes a change free", () => {
    const later = (messages) => ({ body: JSON.stringify(body(messages)), at: new Date(2 * 86_400_000) });
    expect(causes(explain({ body: body(turns(1)), at: 0 }, later(turns(2))))).toEqual(["expired"]);
    expect(causes(explain({ body: body(turns(1)), at: 0 }, later(turns(2, `x${RULES}`))))).toEqual(["expired"]);
  });

  test("a prompt below the minimum, alone or behind a change", () => {
    const short = (prompt, ...more) => body([system(prompt), user("Hi."), ...more], { tools: [] });
    expect(causes(explain(short("Be brief."), short("Be brief.", assistant("Hi."), user("Go."))))).toEqual([
      "below-minimum",
    ]);
    expect(explain(short("At 1."), short("At 2.")).breaks).toMatchObject([
      { cause: "system-changed", also: "below-minimum" },
    ]);
  });

  test("too few requests, or unrelated ones, keep nothing", () => {
    const unrelated = body([system("Name it."), user("A title, please")], { tools: [] });
    for (const requests of [[], [body(turns(1))], [body(turns(1)), unrelated]])
      expect(explain(...requests)).toMatchObject({ kept: false, breaks: [] });
    expect(describeExplanation(explain(body(turns(1))))).toMatch(/at least two requests/);
  });
});

describe("with markers", () => {
  const model = "sim/anthropic";
  const body = (messages, more) => bodyFor(model, { messages, tools, ...more });
  const explain = (...requests) => explainCacheBreaks(requests, { model });

  test("none at all, or only on the system prompt", () => {
    const marked = (cacheAfter) => explain(body(turns(1), { cacheAfter }), body(turns(2), { cacheAfter })).breaks;
    const whole = countTokens(turns(1), tools);
    expect(marked([])).toMatchObject([{ cause: "no-marker", lostTokens: whole }]);
    expect(marked([])[0].lostUsd).toBeCloseTo((whole * (2 - 0.1)) / 1e6, 9);
    expect(marked([0])).toMatchObject([{ cause: "no-marker", lostTokens: countTokens(turns(1).slice(1)) }]);
  });

  test("stating the default reasoning level is no change", () => {
    const unstated = { ...body(turns(1)), thinking: undefined, output_config: undefined };
    expect(explain(unstated, body(turns(2), { reasoning: "high" })).kept).toBe(true);
  });

  test("a sliding prune breaks the cache in every turn from its first, and a retry in none", () => {
    const pruned = (count) =>
      turns(count).map((message, index) =>
        message.role === "tool" && index < 2 * count - 2 ? { ...message, content: "[pruned]" } : message,
      );
    const { breaks } = explain(...[1, 2, 2, 3, 4, 5, 5].map((count) => body(pruned(count))));
    expect(breaks).toMatchObject(
      [4, 5, 6].map((request) => ({ cause: "history-rewritten", request, previous: request - 1 })),
    );
  });

  test("an entry too far behind the marker is written again at the write price", () => {
    const { breaks } = explain(body(turns(1)), body(turns(11)));
    expect(breaks).toMatchObject([{ cause: "beyond-look-back" }]);
    expect(breaks[0].lostUsd).toBeCloseTo((countTokens(turns(1), tools) * (2.5 - 0.1)) / 1e6, 9);
    expect(explain(body(turns(1)), body(turns(10))).kept).toBe(true);
  });

  test("questions on one context need a marker before the question", () => {
    const asked = (cacheAfter) =>
      explain(...["Which file?", "Which line?"].map((text) => body([...turns(1), user(text)], { cacheAfter })));
    expect(asked([3]).kept).toBe(true);
    expect(asked([3, 4]).kept).toBe(true);
    expect(causes(asked([4]))).toEqual(["no-marker"]);
  });

  test("a clock behind the system prompt's marker loses only the messages", () => {
    const at = (time, count) => {
      const request = body(turns(count), { cacheAfter: [0, 1 + 2 * count] });
      return { ...request, system: [...request.system, { type: "text", text: time }] };
    };
    const [only] = explain(at("10:00", 1), at("10:05", 2)).breaks;
    expect(only).toMatchObject({ cause: "system-changed", place: { path: "system[1]", block: 1, offset: 4 } });
    expect(only.lostTokens).toBeLessThan(1100);
  });

  test("reasoning that the client strips, or that the model does", () => {
    const block = { type: "thinking", thinking: "Read it first.", signature: "real" };
    const [call, result] = round(9);
    const thought = {
      ...call,
      content: [{ type: "reasoning", text: "", provider: { api: "messages", block } }, ...call.content],
    };
    const inTurn = [...turns(2), thought, result];
    const next = (kept) => [...turns(2), kept ? thought : call, result, assistant("Done."), user("Next.")];
    expect(explain(body(inTurn), body(next(true))).kept).toBe(true);
    expect(explain(body(inTurn), body(next(false))).breaks).toMatchObject([
      { cause: "reasoning-dropped", place: { message: 5, block: 0, before: "Read it first.", after: null } },
    ]);
    const haiku = explainCacheBreaks([body(inTurn), body(next(true))], { model: "anthropic/claude-haiku-4-5" });
    expect(causes(haiku)).toEqual(["reasoning-dropped"]);
  });
});

test("top-level instructions are paid for in every request from GPT-6.2", () => {
  const requests = [1, 2].map((count) => ({
    ...bodyFor("sim/openai", { messages: turns(count).slice(1), tools }),
    instructions: RULES,
  }));
  expect(describeExplanation(explainCacheBreaks(requests, { model: "sim/openai" }))).toMatch(/developer message/);
  expect(explainCacheBreaks(requests, { model: "openai/gpt-6-luna" }).kept).toBe(true);
});

test("without prices the money is unknown, and the text cannot steer a terminal", () => {
  const requests = ["\u001b[2J", "\u202e"].map((mark) => bodyFor("local/any", { messages: turns(1, mark + RULES) }));
  const result = explainCacheBreaks(requests, { model: "local/any" });
  expect(result.lostUsd).toBeNull();
  const text = describeExplanation(result);
  expect(text).toMatch(/system changed\n {2}First difference: messages\[0\]\.content, offset 0/);
  expect(text).toContain("cost unknown");
  expect(text).toContain("\\u001b[2J");
  expect(text).toContain("\\u{202e}");
});

test("bad input names the request and the field", () => {
  const explain = (requests, model = "sim/openai") => explainCacheBreaks(requests, { model });
  const good = { model: "m", messages: [] };
  expect(() => explain([good, { model: "m" }])).toThrow(/Request 2: .*messages/);
  expect(() => explain(["{"])).toThrow(/Request 1: .*not valid JSON/);
  expect(() => explain([null])).toThrow(/Request 1/);
  expect(() => explain([{ body: good, at: "noon" }])).toThrow(/must be a Date/);
  expect(() => explain([{ model: "m", input: "", previous_response_id: "r" }])).toThrow(/previous_response_id/);
  expect(() => explain([good], "nobody")).toThrow(/Unknown model/);
});

test.for([
  ["five markers", (block) => [{ role: "user", content: Array(5).fill(block) }], "maximum of 4"],
  [
    "a prefill",
    (block) => [
      { role: "user", content: [block] },
      { role: "assistant", content: "So" },
    ],
    "prefill",
  ],
])("requests with %s keep no cache, since the simulator would refuse them", ([, messages, reason]) => {
  const block = { type: "text", text: RULES, cache_control: { type: "ephemeral" } };
  const body = { model: "m", max_tokens: 100, messages: messages(block) };
  const explanation = explainCacheBreaks([body, body], { model: "sim/anthropic" });
  expect([explanation.kept, describeExplanation(explanation)]).toEqual([false, expect.stringContaining(reason)]);
});

describe("a request in Anthropic's format", () => {
  const body = (count, more) => bodyFor("sim/anthropic", { messages: turns(count), tools, ...more });

  test("loses nothing to an attribution block that changes, unless another provider reads it", () => {
    const requests = [1, 2].map((count) => {
      const { system: blocks, ...rest } = body(count);
      return { ...rest, system: [{ type: "text", text: `x-anthropic-billing-header: v=${count};` }, ...blocks] };
    });
    expect(explainCacheBreaks(requests, { model: "sim/anthropic" }).kept).toBe(true);
    expect(causes(explainCacheBreaks(requests, { model: "sim/deepseek" }))).toEqual(["system-changed"]);
  });

  test("whose marker stands before the end of the last one is told where it stands", () => {
    const result = explainCacheBreaks([body(1), body(2), body(3, { cacheAfter: [4] })], { model: "sim/anthropic" });
    expect(result.breaks).toMatchObject([{ request: 3, cause: "no-marker", lastMarker: "messages[3].content[0]" }]);
    expect(describeExplanation(result)).toMatch(/marker too early\n.*last marker is on messages\[3\]/);
  });
});
