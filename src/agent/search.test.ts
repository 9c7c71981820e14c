import { expect, test } from "vitest";
import { searchTexts } from "./search.js";
import { runToolCall } from "./tool.js";

const lines = Array.from({ length: 200 }, (_, index) => `the usual line ${index}`);
const texts = new Map([
  ["a.txt", lines.toSpliced(100, 0, "The Billing port is", "8123").join("\n")],
  ["b.json", JSON.stringify([...lines, "mailer uses key-77", ...lines])],
]);

test("a search finds a phrase, or else the rarest words, with the lines around them", () => {
  expect(searchTexts(texts, "billing port").split("\n")).toHaveLength(7);
  expect(searchTexts(texts, "What is the port of the billing module?")).toContain("a.txt: 8123");
  expect(searchTexts(texts, "mailer")).toContain("key-77");
  expect(searchTexts(texts, "mailer").length).toBeLessThan(3000);
  expect(searchTexts(texts, "usual")).toMatch(/These are the best 12 of \d+ matches\.$/);
  expect(["", "(absent"].map((query) => searchTexts(texts, query))).toEqual(["Nothing matches.", "Nothing matches."]);
});

test("a tool that hangs gives an error result", async () => {
  const call = { type: "tool-call", id: "a", name: "waits", arguments: "{}" };
  const result = await runToolCall(call, [{ name: "waits", run: () => new Promise(() => {}) }], { timeoutMs: 5 });
  expect(result).toMatchObject({ isError: true, content: "waits gave no result within 0.005 seconds." });
});
