import { expect, test } from "vitest";
import { user } from "../conversation/message.js";
import { traceLosses } from "./trace.js";

const lettersIn = (messages) => new Set(messages.flatMap(({ content }) => [...content]));

function fold(before, after, calls = {}) {
  const sent = Object.entries(calls).map(([text, stop]) => ({
    request: { messages: [user(text)] },
    reply: { stop, text },
  }));
  const shown = sent.flatMap(({ request }) => request.messages);
  return { before: [user(before)], messages: [user(after)], calls: sent, shown };
}

test("a fact dies in the last fold that drops it, and one that comes back is not lost", () => {
  const folds = [fold("abcdef", "cde", { ad: "end" }), fold("cdeab", "ae", { c: "length", b: "end" })];
  expect(Object.fromEntries(traceLosses(folds, lettersIn))).toEqual({
    b: { fold: folds[1], shown: true, summarised: true },
    c: { fold: folds[1], shown: true, summarised: false },
    d: { fold: folds[1], shown: false, summarised: true },
    f: { fold: folds[0], shown: false, summarised: false },
  });
});
