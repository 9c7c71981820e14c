import fc from "fast-check";
import { expect, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { resolveProfile } from "../models/resolve.js";
import { renderRequest } from "../simulator/render.js";
import { markedMessages } from "./markers.js";
import { canGoOn, renderAfter } from "./prompts.js";
import { TOOLS } from "./thread.testkit.js";

const thinking = (api, text) => ({
  type: "reasoning",
  text,
  provider: {
    api,
    block:
      api === "messages"
        ? { type: "thinking", thinking: text, signature: "s" }
        : { type: "reasoning", id: text, summary: [], encrypted_content: "s" },
  },
});
const PIECES = {
  user: (at) => [user(`Task ${at}.`)],
  reply: (at) => [assistant(`Reply ${at}.`)],
  system: (at) => [system(`Note ${at}.`)],
  round: (at) => toolRound({ id: `c${at}`, name: "read_file", input: {} }, { content: `Result ${at}.` }),
  thought: (at, api) => {
    const [call, result] = PIECES.round(at);
    return [{ ...call, content: [thinking(api, `Thought ${at}.`), ...call.content] }, result];
  },
};
const MARKERS = [
  "last",
  "system-and-last",
  "none",
  ({ length }) => [length - 2],
  ({ length }) => [Math.max(1, length - 3), length - 1],
];

test.each(["sim/anthropic", "sim/anthropic/claude-haiku-4-5", "sim/openai", "sim/openai/gpt-5.4-mini", "sim/deepseek"])(
  "on %s, a turn that is rendered as a continuation is the turn rendered whole",
  (id) => {
    const profile = resolveProfile(id);
    const step = fc.record({
      piece: fc.constantFrom(...Object.keys(PIECES), "round", "thought", "user"),
      clears: fc.nat(7),
    });
    const property = fc.property(
      fc.array(step, { minLength: 6, maxLength: 10 }),
      fc.constantFrom(...MARKERS),
      (steps, markers) => {
        let [messages, last] = [[system("Rules."), user("Start.")], undefined];
        for (const [at, { piece, clears }] of steps.entries()) {
          messages = [...messages, ...PIECES[piece](at, profile.api)];
          const clearToolResults = clears === 0 ? { triggerTokens: 1, keep: 1 } : undefined;
          const request = {
            messages,
            tools: TOOLS,
            maxOutputTokens: 1,
            clearToolResults,
            cacheAfter: markedMessages(markers, messages),
          };
          const [whole, continued] = [renderRequest(request, profile), renderAfter(last, request, profile)];
          expect([continued.segments, continued.endMarker]).toEqual([whole.segments, whole.endMarker]);
          if (canGoOn(request)) last = continued;
        }
      },
    );
    fc.assert(property, { seed: 21, numRuns: 40 });
  },
);

test.each([
  ["sim/anthropic", ["thought"], ["reply", "user"]],
  ["sim/anthropic/claude-haiku-4-5", ["thought"], ["round"]],
  ["sim/anthropic/claude-haiku-4-5", [], ["reply", "user"]],
])("on %s, %j is not rendered again when %j follows", (id, earlier, later) => {
  const profile = resolveProfile(id);
  const requestOf = (pieces) => {
    const messages = [
      system("Rules."),
      user("Start."),
      ...pieces.flatMap((piece, at) => PIECES[piece](at, profile.api)),
    ];
    return { messages, maxOutputTokens: 1, cacheAfter: [0, messages.length - 1] };
  };
  const first = requestOf(["reply", "user", ...earlier]);
  const last = renderAfter(undefined, first, profile);
  const { segments } = renderAfter(last, requestOf(["reply", "user", ...earlier, ...later]), profile);
  expect(canGoOn(first)).toBe(true);
  expect(segments).toContain(last.segments.find(({ kind }) => kind === "assistant"));
});

test("each choice of markers marks the messages that the docs say", () => {
  const messages = [system("A."), system("B."), user("C."), assistant("D."), user("E.")];
  expect(MARKERS.slice(0, 4).map((markers) => markedMessages(markers, messages))).toEqual([
    [4],
    [1, 4],
    undefined,
    [3],
  ]);
});
