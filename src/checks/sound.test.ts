import { describe, expect, test } from "vitest";
import { assistant, fullTextOf, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { idsWith } from "./checks.testkit.js";
import { checkCompactor, judgeChecks } from "./index.js";
import {
  assembling,
  byUsage,
  callsOf,
  compactor,
  HEADER,
  parts,
  remembering,
  results,
  triggered,
  window,
} from "./kinds.testkit.js";
import { CHECK_IDS } from "./list.js";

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
    passes(await checkCompactor(compactor(vary), { window, pin: ["skill"], images: false })),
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
