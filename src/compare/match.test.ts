import { expect, test } from "vitest";
import { bare, foldCost, outcomesOf, spend, survival } from "../report/results.testkit.js";
import { matchEntries, measureTheSame } from "./match.js";

/** Each entry measures something of its own, unless it is given a window. */
let window = 1000;
const entry = (changes = {}) => foldCost({ window: window++, ...changes });

/** For each new entry, the position of its counterpart, or -1. */
function positions(old, current) {
  const [before, after] = [old.map(entry), current.map(entry)];
  const matches = matchEntries(before, after);
  return after.map((one) => before.indexOf(matches.get(one)));
}

test.each([
  ["what they measured", { window: 1 }, { window: 2 }],
  ["seed", { seed: 1 }, { seed: 2 }],
  ["compactor", { compactor: "a" }, { compactor: "b" }],
  ["test", { test: "a" }, { test: "b" }],
  ["file", { file: "a" }, { file: "b" }],
])("two results are told apart by %s", (_, one, other) => {
  expect(positions([one, other], [other, one])).toEqual([1, 0]);
});

test.each([
  ["seed", "compactor"],
  ["compactor", "test"],
  ["compactor", "model"],
  ["file", "test"],
  ["test", "file"],
  ["test", "model"],
  ["test", "compactor"],
  ["model", "test"],
  ["model", "compactor"],
])("a result is followed through a new %s by its %s", (changed, kept) => {
  const both = (value) => ["a", "b"].map((name) => ({ [kept]: name, [changed]: value }));
  expect(positions(both(1), both(2).reverse())).toEqual([1, 0]);
});

test("a grid of tests and compactors is followed through a new seed", () => {
  const grid = (seed) =>
    ["a", "b"].flatMap((one) =>
      ["a", "b"].flatMap((compactor) => ["a", "b"].map((model) => ({ test: one, compactor, model, seed }))),
    );
  expect(positions(grid(1), grid(2))).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

test("no counterpart is guessed, or given twice", () => {
  expect(positions([{}, {}], [{}])).toEqual([-1]);
  expect(positions([{}], [{}, {}])).toEqual([-1, -1]);
  expect(positions([{ test: "a" }], [{ test: "a" }, { model: "other", test: "a" }])).toEqual([0, -1]);
  expect(positions([{ test: "a" }, { test: "b" }], [{ test: "a" }])).toEqual([0]);
  expect(positions([{ window: 1, test: "a" }], [{ window: 1, test: "b" }, { test: "a" }])).toEqual([-1, 0]);
  expect(positions([{ test: "a" }, { test: "b" }], [{ test: "a" }, { test: "c" }])).toEqual([0, 1]);
  expect(matchEntries([bare()], [bare({ scenario: "other" })]).size).toBe(0);
});

const migrated = (result) => ({ ...result, presentation: { ...result.presentation, migrated: true } });

test.each([
  ["a new field", { a: 1 }, { a: 1, b: 2 }, true],
  ["a new field in a list", [{ a: null }], [{ a: null, b: 2 }], true],
  ["another value", { a: 1, b: 2 }, { a: 1, b: 3 }, false],
  ["a longer list", [1], [1, 2], false],
  ["a record for a list", [], { length: 0 }, false],
  ["a value for null", null, {}, false],
  ["null for a value", {}, null, false],
  ["a number for a record", {}, 1, false],
  ["a record for a number", 1, {}, false],
])("against a migrated result, whether %s is the same measurement", (_, before, after, same) => {
  const [older, newer] = [migrated(foldCost({ field: before })), foldCost({ field: after })];
  expect([measureTheSame(older, newer), measureTheSame(newer, older)]).toEqual([same, same]);
  expect(measureTheSame(foldCost({ field: before }), newer)).toBe(false);
});

test("a migrated recording that a newer scorer reads differently is the same measurement", () => {
  const recording = { server: "a server", recordedAt: "2026-01-01" };
  const older = migrated(survival(outcomesOf(["kl"]), { recording }));
  const same = (changes, fold = {}) =>
    measureTheSame(older, survival(outcomesOf(["kk"]), { recording, ...changes }, fold));
  expect(same({})).toBe(true);
  expect(same({ recording: { ...recording, recordedAt: "2026-02-02" } })).toBe(false);
  expect(same({ recording: undefined })).toBe(false);
  expect(same({ spend: spend({ calls: 9 }) })).toBe(false);
  expect(same({}, { summary: "Another." })).toBe(false);
  expect(same({}, { costUsd: 9 })).toBe(false);
  expect(measureTheSame(older, bare({ recording }))).toBe(false);
});
