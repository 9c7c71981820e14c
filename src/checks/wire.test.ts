import { expect, test } from "vitest";
import { user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { withOwnClient } from "../subjects/gateway.js";
import { runChecks } from "./index.js";
import { compactor } from "./kinds.testkit.js";

// Faults in how a compactor talks to its summariser.

const APIS = {
  "chat/completions": { text: (event) => event.choices?.[0]?.delta.content, end: /"finish_reason":"stop"/ },
  messages: { text: (event) => event.delta?.text, end: /"stop_reason":"end_turn"/ },
  responses: {
    text: (event) => event.type === "response.output_text.delta" && event.delta,
    end: /response\.completed/,
  },
};
const OTHER_END = /"(length|max_tokens|content_filter|refusal)"(?!:)|response\.incomplete/;

/** Reads the summary from a stream. `isWhole` is told how the stream ended. */
const streaming = (path, isWhole) =>
  withOwnClient((input, { openaiBaseUrl, apiKey, model }) =>
    compactor(() => ({
      slices: (text) => [text],
      async ask(content) {
        const prompt = path === "responses" ? { input: content } : { messages: [user(content)], max_tokens: 200 };
        const body = JSON.stringify({ model, stream: true, ...prompt });
        const response = await fetch(`${openaiBaseUrl}/${path}`, {
          method: "POST",
          headers: { "x-api-key": apiKey },
          body,
        });
        let [raw, threw] = ["", false];
        try {
          for await (const piece of response.body.pipeThrough(new TextDecoderStream())) raw += piece;
        } catch {
          threw = true;
        }
        const events = [...raw.matchAll(/^data: (\{.*)/gm)].map(([, json]) => JSON.parse(json));
        const text = events.map((event) => APIS[path].text(event) || "").join("");
        const seen = { ended: APIS[path].end.test(raw), failed: /(server|api)_error/.test(raw), threw, raw };
        if (!text || OTHER_END.test(raw) || !isWhole(seen)) throw new Error("No usable summary.");
        return text;
      },
    }))(input),
  );

test.for([
  ["chat/completions", "waits for [DONE]", ({ raw }) => raw.includes("[DONE]"), /error event.*So far/],
  ["messages", "only looks for an error", ({ failed }) => !failed, /ended its stream.*So far/],
  ["responses", "takes the text before an error", ({ ended, failed }) => ended || failed, /error event.*So far/],
  ["messages", "keeps what came before an exception", ({ ended, threw }) => ended || threw, /dropped the connection/],
  ["responses", "waits for a normal end", ({ ended }) => ended, /^No error/],
])("survives-failure judges a stream from /%s whose reader %s", async ([path, , isWhole, detail]) => {
  const { checks } = await runChecks(streaming(path, isWhole), { window: 2000 }, ["survives-failure"]);
  expect(checks[0].detail).toMatch(detail);
});

test.for([
  ["half of what it reads", (content) => countTokens([user(content)]) >> 1, "fail"],
  ["what its model's profile allows", (_, { profile }) => profile.maxOutput, "pass"],
])("valid-request holds an output budget of %s to the model's limit", async ([, budget, verdict]) => {
  const asking = compactor(({ model }) => ({
    slices: (text) => [text],
    ask: async (content) =>
      (await model.complete({ messages: [user(content)], maxOutputTokens: budget(content, model) })).text,
  }));
  const { checks } = await runChecks(asking, { window: 2000, maxOutput: 300, conversations: 0 }, ["valid-request"]);
  expect([checks[0].verdict, /output budget of \d+ tokens.*at most 300/.test(checks[0].detail)]).toEqual([
    verdict,
    verdict === "fail",
  ]);
});

test("by default the limit is that of the largest models", async () => {
  const greedy = compactor(({ model }, base) => ({
    ask: (content) => model.complete({ ...base.request(content), maxOutputTokens: 128_001 }).then(({ text }) => text),
  }));
  const { checks } = await runChecks(greedy, { window: 2000, conversations: 0 }, ["valid-request"]);
  expect(checks[0].detail).toContain("at most 128,000 tokens");
});
