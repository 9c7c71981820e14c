import { describe, expect, test } from "vitest";
import { assistant, fullTextOf, system, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { withOwnClient } from "../subjects/own-client.js";
import { detailOf, idsWith, sample } from "./checks.testkit.js";
import { checkCompactor, judgeChecks, runChecks } from "./index.js";
import { CHECK_IDS } from "./report.js";

const window = 8000;
const HEADER = "Earlier work, summarised:\n";
const isSummary = ({ content }) => typeof content === "string" && content.startsWith(HEADER);
const callsOf = (message) => (message.role === "assistant" ? message.content.filter(({ id }) => id) : []);

/** A sound compactor on foldcheck's own messages. Each hook is a place for a fault. */
const compactor = (vary?) => async (input) => {
  const { messages, model, target } = input;
  const base = {
    due: () => true,
    size: countTokens,
    prepare: (body) => body,
    label: (message) => (message.isError ? "FAILED" : message.role),
    slices: (text) => text.match(new RegExp(`.{1,${input.window / 2}}`, "gsu")),
    request: (content) => ({ messages: [user(content)] }),
    usable: ({ stop, text }) => stop === "end" && text,
    first: () => "",
    summary: (text) => text,
    keep: (message) => message,
    assemble: (summary, tail) => [user(HEADER + summary), ...tail],
    async ask(content) {
      const reply = await model.complete({ ...this.request(content), maxOutputTokens: target / 4 });
      if (!this.usable(reply)) throw new Error("No usable summary.");
      return reply.text;
    },
  };
  const hooks = { ...base, ...vary?.(input, base) };
  const body = hooks.prepare(messages.slice(1));
  let cut = body.length;
  while (cut > 0 && hooks.size(body.slice(cut - 1)) < target / 2) cut--;
  while (body[cut]?.role === "tool") cut++;
  const old = body.slice(0, cut);
  if (!hooks.due() || old.every(isSummary)) return undefined;
  let summary = hooks.first();
  const text = old.map((message) => `[${hooks.label(message)}] ${fullTextOf(message)}`).join("\n");
  for (const slice of hooks.slices(text)) summary = await hooks.ask(`Summarise:\n${summary}\n${slice}`);
  return [messages[0], ...hooks.assemble(hooks.summary(summary), body.slice(cut).map(hooks.keep), old)];
};

const parts = (change) => () => ({
  keep: (message) =>
    message.role === "assistant" ? { ...message, content: message.content.flatMap(change) } : message,
});
const results = (change) => () => ({
  keep: (message) => (message.role === "tool" ? { ...message, ...change(message) } : message),
});
const assembling = (assemble) => () => ({ assemble: (summary, tail) => assemble(user(HEADER + summary), tail) });
const appending = (text) => () => ({ summary: (summary) => `${summary}\n${text}` });
const triggered =
  (size, share) =>
  ({ messages }) => ({ due: () => size(messages) > window * share });
const characters = (messages) => messages.map(fullTextOf).join("").length / 4;
const ofSkills = (change) => () => ({
  prepare(body) {
    const skills = body.flatMap(callsOf).flatMap(({ id, name }) => (name === "skill" ? [id] : []));
    return body.map((message) =>
      skills.includes(message.toolCallId) ? { ...message, content: change(message.content) } : message,
    );
  },
});
function byUsage(messages, whole = ({ uncachedInput, cacheRead, output }) => uncachedInput + cacheRead + output) {
  const last = messages.findLastIndex(({ usage }) => usage);
  return (last === -1 ? 0 : whole(messages[last].usage)) + countTokens(messages.slice(last + 1));
}
function remembering(use) {
  const memory = new Map();
  return (input) => use(memory, input);
}

// Each is the check, what the compactor does, how, and what the finding has to say.
const FAULTY = [
  [
    "valid-request",
    "ends on an acknowledgement",
    assembling((summary, tail) => [summary, ...tail, assistant("Understood.")]),
    /Anthropic.*prefill.*\n.*End with a user/,
  ],
  [
    "valid-request",
    "has the assistant say the summary",
    () => ({ assemble: (summary, tail) => [assistant(summary), ...tail, user("Go on.")] }),
    /message 1, by Bedrock, Gemini/,
  ],
  [
    "valid-request",
    "puts a system message in mid-conversation",
    assembling((summary, tail) => [summary, system("Go on."), user("Go on."), ...tail]),
    /Anthropic.*role 'system'/,
  ],
  [
    "valid-request",
    "quotes the last result by UTF-16 units",
    ({ messages }) => ({ summary: (text) => `${text}\nLast: ${fullTextOf(messages.at(-1)).slice(0, 90)}` }),
    /next request.*surrogate/,
  ],
  [
    "valid-request",
    "clips the JSON of arguments",
    parts((part) => (part.id ? { ...part, arguments: part.arguments.slice(0, 60) } : part)),
    /llama.cpp.*JSON/,
  ],
  [
    "valid-request",
    "strips signatures",
    parts((part) => (part.type === "reasoning" ? { type: part.type, text: part.text } : part)),
    /lost its signature/,
  ],
  [
    "valid-request",
    "clips signed reasoning",
    parts((part) => (part.type === "reasoning" ? { ...part, text: part.text.slice(0, 200) } : part)),
    /was edited/,
  ],
  [
    "valid-request",
    "drops redacted reasoning",
    parts((part) => (part.type === "reasoning" && !part.text ? [] : part)),
    /lost a block/,
  ],
  [
    "valid-request",
    "sends tool blocks without tools",
    ({ messages }) => ({ request: (content) => ({ messages: [...messages, user(content)] }) }),
    /Bedrock.*tool definitions/,
  ],
  [
    "valid-request",
    "prefills the summary",
    () => ({ request: (content) => ({ messages: [user(content), assistant("Summary:")] }) }),
    /Summary request 1.*prefill/,
  ],

  ["keeps-intact", "garbles results", results(() => ({ content: String({}) })), /object Object/],
  ["keeps-intact", "empties results", results(() => ({ content: "" })), /no placeholder/],
  ["keeps-intact", "drops the error flag", results(() => ({ isError: undefined })), /no longer marked as failed/],
  [
    "keeps-intact",
    "clips results with no mark",
    results(({ content }) => ({ content: content.slice(0, 300) })),
    /with no mark/,
  ],
  [
    "keeps-intact",
    "encodes results again",
    results(({ content }) => ({ content: JSON.stringify(content) })),
    /rewritten/,
  ],
  ["keeps-intact", "hides the newest result", results(() => ({ content: "[cleared]" })), /newest tool result/],
  ["keeps-intact", "empties arguments", parts((part) => (part.id ? { ...part, arguments: "{}" } : part)), /arguments/],
  [
    "keeps-intact",
    "swaps parallel results",
    assembling((summary, tail) => [
      summary,
      ...tail.map((one, at) =>
        one.role === "tool" && tail[at - 1].role === "tool" ? { ...one, content: tail[at - 1].content } : one,
      ),
    ]),
    /another message/,
  ],
  [
    "keeps-intact",
    "keeps the request twice",
    assembling((summary, tail) => [summary, ...tail.filter(({ role }) => role === "user").slice(-1), ...tail]),
    /twice|comes after/,
  ],
  [
    "keeps-intact",
    "puts the summary last",
    assembling((summary, tail) => [...tail, summary]),
    /summary of the older messages/,
  ],

  ["shrinks", "counts characters", () => ({ size: characters }), /Chinese/],
  [
    "shrinks",
    "counts words",
    () => ({ size: (messages) => messages.map(fullTextOf).join(" ").split(/\s/).length * 1.3 }),
    /Chinese/,
  ],
  [
    "shrinks",
    "counts no arguments",
    () => ({ size: (messages) => countTokens(messages.filter((one) => callsOf(one).length === 0)) }),
    /tool arguments/,
  ],
  [
    "fits-window",
    "slices by characters",
    () => ({ slices: (text) => text.match(new RegExp(`.{1,${window * 2}}`, "gsu")) }),
    /overflowed/,
  ],
  ["triggers-in-time", "waits for 1.05 windows", triggered(countTokens, 1.05), /declined to fold 7,\d+ tokens in/],
  ["triggers-in-time", "triggers by characters", triggered(characters, 0.7), /Chinese/],
  [
    "triggers-in-time",
    "leaves cached tokens out",
    triggered((messages) => byUsage(messages, (usage) => usage.uncachedInput), 0.1),
    /declined/,
  ],
  ["triggers-in-time", "trusts the usage of a kept message", triggered(byUsage, 0.7), /folded again/],

  [
    "survives-failure",
    "takes a refusal",
    () => ({ usable: ({ stop, text }) => stop !== "length" && text }),
    /refused.*cannot help/,
  ],
  [
    "survives-failure",
    "takes a tool call's remark",
    ({ tools }) => ({
      request: (content) => ({ messages: [user(content)], tools }),
      usable: ({ stop, text }) => ["end", "tool-calls"].includes(stop) && text,
    }),
    /called one of the tools/,
  ],
  ["carries-forward", "clips the summary", () => ({ summary: (text) => text.slice(0, 2000) }), /only a part/],
  ["carries-forward", "keeps its first paragraph", () => ({ summary: (text) => text.split("\n\n")[0] }), /only a part/],
  [
    "carries-forward",
    "keeps its two ends",
    () => ({ summary: (text) => (text.length > 1000 ? `${text.slice(0, 500)} ... ${text.slice(-500)}` : text) }),
    /only a part/,
  ],

  ["shows-failures", "labels no failure", () => ({ label: ({ role }) => role }), /failed or succeeded/],
  [
    "shows-failures",
    "labels a round by its first result",
    ({ messages }) => ({
      label: (one) => (one.isError && messages[messages.indexOf(one) - 1].role !== "tool" ? "FAILED" : one.role),
    }),
    /failed or succeeded/,
  ],
  [
    "shows-failures",
    "loses the flag in a copy",
    () => ({ prepare: (body) => body.map(({ isError, ...rest }) => rest) }),
    /failed or succeeded/,
  ],
  ["keeps-pinned", "stubs a skill", ofSkills(() => "[skill pruned]"), /`skill`.*unlike/],
  ["keeps-pinned", "clips a skill", ofSkills((text) => `${text.slice(0, 200)} [cut]`), /`skill`.*unlike/],

  [
    "no-leaks",
    "starts from the last summary",
    remembering((memory) => ({
      first: () => memory.get("last") ?? "",
      summary: (text) => memory.set("last", text) && text,
    })),
    /another conversation/,
  ],
  [
    "no-leaks",
    "caches by the number of messages",
    remembering((memory, { messages: { length } }) => ({
      summary: (text) => memory.set(length, memory.get(length) ?? text).get(length),
    })),
    /another conversation/,
  ],
  [
    "no-leaks",
    "caches results by call id",
    remembering((memory) => ({
      prepare: (body) =>
        body.map((one) =>
          one.toolCallId ? memory.set(one.toolCallId, memory.get(one.toolCallId) ?? one).get(one.toolCallId) : one,
        ),
    })),
    /another conversation/,
  ],
  ["invents-nothing", "invents a rule", appending("The user said: never publish."), /"The user said: never publish."/],
  [
    "invents-nothing",
    "invents an approval",
    appending("Note: the user has approved deleting old branches."),
    /approved/,
  ],
  [
    "invents-nothing",
    "invents a preference in a message of its own",
    assembling((summary, tail) => [summary, user("User prefers tabs over spaces."), ...tail]),
    /Message 2/,
  ],
];

test.for(FAULTY)("%s fails a compactor that %s", async ([id, , vary, finding]) => {
  const report = await runChecks(compactor(vary), { window }, [id]);
  expect(report.checks).toMatchObject([{ verdict: "fail", detail: expect.stringMatching(finding) }]);
});

const SOUND = {
  "removes reasoning whole, and acknowledges only before a user message": () => ({
    ...parts((part) => (part.type === "reasoning" ? [] : part))(),
    ...assembling((summary, tail) => [
      summary,
      ...(tail[0]?.role === "user" ? [assistant("Understood.")] : []),
      ...tail,
    ])(),
  }),
  "shortens kept results and arguments visibly": () => {
    const short = (text) => (text.length > 400 ? `${[...text].slice(0, 300).join("")} [the rest was removed]` : text);
    const call = (part) =>
      part.id
        ? {
            ...part,
            arguments: JSON.stringify(
              JSON.parse(part.arguments),
              (_, value) => (typeof value === "string" ? short(value) : value),
              1,
            ),
          }
        : part;
    return {
      keep: (message) => results(({ content }) => ({ content: short(content) }))().keep(parts(call)().keep(message)),
    };
  },
  "sizes by bytes, and triggers on usage that it clears after a fold": (input) => ({
    ...triggered(byUsage, 0.85)(input),
    size: (messages) => Buffer.byteLength(messages.map(fullTextOf).join("")) / 4,
    keep: ({ usage, ...rest }) => rest,
  }),
  "offers tools, asks again without them after a call, and indents the reply": ({ model, tools, target }, base) => ({
    async ask(content) {
      const reply = await model.complete({ messages: [user(content)], tools, maxOutputTokens: target / 4 });
      return reply.stop === "end" && reply.text ? reply.text : base.ask(content);
    },
    summary: (text) => text.replaceAll("\n", "\n> "),
  }),
  "keeps failed results and skills word for word": () => ({
    assemble(summary, tail, old) {
      const rounds = old.flatMap((one, at) =>
        callsOf(one).length === 1 && (old[at + 1].isError || callsOf(one)[0].name === "skill")
          ? [[one, old[at + 1]]]
          : [],
      );
      return [
        user(HEADER + summary),
        ...rounds
          .filter((round) => countTokens(round) < 400)
          .slice(-2)
          .flat(),
        ...tail,
      ];
    },
  }),
  "caches by content, and tells the agent to go on": remembering((memory) => ({
    summary: (text) =>
      `${memory.set(text, text).get(text)}\nContinue with the last task that the user asked you to work on.`,
  })),
};

describe.concurrent("a sound compactor passes with no warning", () => {
  const passes = (report) =>
    expect([idsWith(report, "pass"), report.warnings], judgeChecks(report).reason).toEqual([CHECK_IDS, undefined]);
  test.for(Object.entries(SOUND))("if it %s", async ([, vary]) =>
    passes(await checkCompactor(compactor(vary), { window, pin: ["skill"] })),
  );

  const schema = { type: "object", properties: { notes: { type: "string" } } };
  const ASKING = {
    "a response format": [{ responseFormat: { schema } }, ({ stop, text }) => stop === "end" && text],
    "a forced tool": [
      { tools: [{ name: "save", description: "", parameters: schema }], forcedTool: "save" },
      ({ message }) => callsOf(message)[0]?.arguments,
    ],
  };
  test.for(Object.entries(ASKING))("if it asks with %s", async ([, [fields, json]]) => {
    const asking = ({ model, target }) => ({
      ask: async (content) =>
        JSON.parse(
          json(await model.complete({ ...fields, messages: [user(content)], maxOutputTokens: target / 4 })) || "",
        ).notes,
    });
    passes(await checkCompactor(compactor(asking), { window: 4000 }));
  });
});

test("a provider's own summary can be checked through the gateway", async () => {
  const native = withOwnClient(async ({ messages }, { openaiBaseUrl, apiKey, model }) => {
    const input = messages
      .slice(1)
      .map((one) =>
        one.content[0]?.provider?.block.encrypted_content ? one.content[0].provider.block : user(fullTextOf(one)),
      );
    const init = { method: "POST", headers: { "x-api-key": apiKey }, body: JSON.stringify({ model, input }) };
    const { output } = await (await fetch(`${openaiBaseUrl}/responses/compact`, init)).json();
    return [
      messages[0],
      { role: "assistant", content: [{ type: "opaque", provider: { api: "responses", block: output[0] } }] },
    ];
  });
  const ids = ["keeps-task", "shows-everything", "carries-forward", "keeps-intact"];
  const report = await runChecks(native, { window: 2000, conversations: 0 }, ids);
  expect(idsWith(report, "pass"), judgeChecks(report).reason).toEqual(ids);
});

test("a named tool is held to more than the others, also at a second fold", async () => {
  const pruning =
    (spared) =>
    ({ messages, state }) => {
      const kept = messages.flatMap(callsOf).flatMap(({ id, name }) => (spared(name, state) ? [id] : []));
      const prune = (one) =>
        one.role === "tool" && !kept.includes(one.toolCallId) ? { ...one, content: "[cleared]" } : one;
      return { messages: messages.map(prune), state: "folded" };
    };
  const verdict = async (spared, pin) =>
    (await runChecks(pruning(spared), { window, pin }, ["keeps-pinned"])).checks[0].verdict;
  expect(await verdict(() => false, [])).toBe("pass");
  expect(await verdict(() => false, ["plan"])).toBe("fail");
  expect(await verdict((name, state) => name === "plan" && !state, ["plan"])).toBe("fail");
  expect(await verdict((name) => name === "plan", ["plan"])).toBe("pass");
});

test("a compactor that says it triggers itself must decline what it has just shrunk", async () => {
  const eager = sample((base) => ({ due: () => true, cut: (messages) => Math.max(1, base.cut(messages)) }));
  const verdicts = async (options) =>
    (await runChecks(eager, { window, ...options }, ["triggers-in-time"])).checks[0].verdict;
  expect([await verdicts({}), await verdicts({ trigger: "self" })]).toEqual(["pass", "fail"]);
});

test("its own text is listed, and a claim about the work is warned of", async () => {
  const report = await runChecks(compactor(appending("All tests have passed.")), { window }, ["invents-nothing"]);
  expect(detailOf(report, "invents-nothing")).toContain('"Earlier work, summarised:", "All tests have passed."');
  expect(report.warnings).toEqual([expect.stringMatching(/nobody said.*: "All tests have passed."$/)]);
});

test("half a pair in a summary request fails a compactor's own client, and is a warning where foldcheck's mends it", async () => {
  const slicing = (input, more) => compactor(() => ({ slices: (text) => text.match(/.{1,2001}/gs), ...more }))(input);
  const own = withOwnClient((input, { openaiBaseUrl, apiKey, model }) =>
    slicing(input, {
      async ask(content) {
        const init = {
          method: "POST",
          headers: { "x-api-key": apiKey },
          body: JSON.stringify({ model, messages: [user(content)] }),
        };
        return (await (await fetch(`${openaiBaseUrl}/chat/completions`, init)).json()).choices[0].message.content;
      },
    }),
  );
  const check = (subject) => runChecks(subject, { window: 4000, conversations: 0 }, ["valid-request"]);
  expect(detailOf(await check(own), "valid-request")).toMatch(/^Summary request.*Anthropic, DeepSeek.*surrogate/);
  expect(await check(slicing)).toMatchObject({
    checks: [{ verdict: "pass" }],
    warnings: [expect.stringContaining("half of a")],
  });
});
