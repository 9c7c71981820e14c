import { afterEach, expect, test, vi } from "vitest";
import { user } from "../conversation/message.js";
import { foldOnce } from "../subjects/fold.testkit.js";

afterEach(() => vi.useRealTimers());

const ask = (model) => model.complete({ messages: [user("Again.")], maxOutputTokens: 20 });

test("state may hold undefined, and comes back as JSON", async () => {
  const withState = (state) => foldOnce(({ messages }) => ({ messages, state }));
  const { outcome, state } = await withState({ last: undefined, seen: [1, { at: undefined }] });
  expect([outcome, state]).toStrictEqual(["declined", { seen: [1, {}] }]);
  expect((await withState({ seen: new Map() })).error).toContain("state");
});

test.for([
  [{ message: "no quota" }, "no quota"],
  [{ status: 503 }, "{ status: 503 }"],
  ["plain", "plain"],
])("throwing %j keeps its message", async ([thrown, error]) => {
  expect(await foldOnce(() => Promise.reject(thrown))).toMatchObject({ outcome: "failed", error });
});

test("a warning and a field unknown to the fold both pass a wrapper", async () => {
  const inner = ({ model }) => model.warn("Take care.");
  const { warnings, state } = await foldOnce(
    ({ model, messages, extra }) => inner({ model }) ?? { messages, state: extra },
    { extra: "handed on" },
  );
  expect([warnings, state]).toEqual([["Take care."], "handed on"]);
});

test("a compactor that calls its model for ever is stopped, even if it swallows errors", async () => {
  const { outcome, limit, calls, error } = await foldOnce(async ({ model }) => {
    for (;;) await ask(model).catch(() => {});
  });
  expect([outcome, limit, calls.length, error]).toEqual([
    "failed",
    "calls",
    1000,
    expect.stringContaining("1000 model"),
  ]);
});

test("one that calls it slowly for ever is stopped after an hour", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const done = foldOnce(async ({ model }) => {
    for (;;) await ask(model).then(() => new Promise((resolve) => setTimeout(resolve, 60_000)));
  });
  await vi.advanceTimersByTimeAsync(3_601_000);
  expect(await done).toMatchObject({ outcome: "failed", limit: "time", error: expect.stringContaining("60 minutes") });
});
