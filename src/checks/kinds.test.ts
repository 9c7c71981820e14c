import { expect, test } from "vitest";
import { assistant, fullTextOf, system, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { runChecks } from "./index.js";
import {
  appending,
  assembling,
  byUsage,
  callsOf,
  compactor,
  parts,
  remembering,
  results,
  triggered,
  window,
} from "./kinds.testkit.js";

const characters = (messages) => messages.map(fullTextOf).join("").length / 4;
const ofSkills = (change) => () => ({
  prepare(body) {
    const skills = body.flatMap(callsOf).flatMap(({ id, name }) => (name === "skill" ? [id] : []));
    return body.map((message) =>
      skills.includes(message.toolCallId) ? { ...message, content: change(message.content) } : message,
    );
  },
});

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
    "clips what the summariser reads by UTF-16 units",
    () => ({ slices: (text) => [text.slice(0, 500)] }),
    /Summary request.*surrogate/,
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
  ["triggers-in-time", "waits for 1.05 windows", triggered(countTokens, 1.05), /declined to compact 7,\d+ tokens in/],
  ["triggers-in-time", "triggers by characters", triggered(characters, 0.7), /Chinese/],
  [
    "triggers-in-time",
    "leaves cached tokens out",
    triggered((messages) => byUsage(messages, (usage) => usage.uncachedInput), 0.1),
    /declined/,
  ],
  ["triggers-in-time", "trusts the usage of a kept message", triggered(byUsage, 0.7), /compacted again/],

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
