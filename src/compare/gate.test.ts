import { expect, test } from "vitest";
import { bare, billed, foldCost, outcomesOf, reportOf, strategies, survival } from "../report/results.testkit.js";
import { gateReports } from "./gate.js";

const gate = (old, current, options = {}) => gateReports(reportOf(...old), reportOf(...current), options);
const run = (letters, changes = {}, trials = 6) => survival(outcomesOf(Array(trials).fill(letters)), changes);
const known = { verdict: "fail", expected: true };

test.each([
  [{}, { verdict: "fail" }, "fail", "The test's verdict is now fail: As required."],
  [known, { verdict: "fail" }, "fail", "is now fail"],
  [{ verdict: "fail" }, { verdict: "error" }, "fail", "is now error"],
  [{ verdict: "fail" }, { verdict: "fail" }, "inconclusive", "is still fail"],
  [{}, known, "inconclusive", "is now a known weak spot"],
  [{ verdict: "fail" }, {}, "pass", "The test's own verdict held."],
])("a test that goes from %j to %j is judged %s", (before, after, verdict, reason) => {
  expect(gate([bare(before)], [bare(after)]).results).toMatchObject([
    { verdict, reason: expect.stringContaining(reason) },
  ]);
});

test("a new test counts only if it is red", () => {
  const added = (changes) => gate([foldCost()], [foldCost(), bare(changes)]);
  expect(added({})).toMatchObject({ verdict: "pass", results: [{}, { status: "added", verdict: "pass" }] });
  expect(added({ verdict: "fail" })).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("1 worse, 1 unchanged."),
  });
});

test("facts that the trials cannot settle leave the gate open", () => {
  expect(gate([run("kk", {}, 2)], [run("kl", {}, 2)]).verdict).toBe("inconclusive");
  expect(gate([run("kl")], [run("kk")]).results[0]).toMatchObject({
    verdict: "pass",
    reason: expect.stringContaining("Better"),
  });
});

test("one result's loss is not laid on another", () => {
  const named = (...letters) => letters.map((one, at) => run(one, { test: `test ${at}` }));
  const { results } = gate(named("kk", "kl"), named("ll", "kk"));
  expect(results.map(({ verdict }) => verdict)).toEqual(["fail", "pass"]);
  const twice = (letters) => {
    const [arm] = run(letters).arms;
    return run(letters, { test: "test 1", arms: [arm, { ...arm, arm: "full" }] });
  };
  expect(gate([...named("kk"), twice("kl")], [...named("ll"), twice("kk")]).results[1].verdict).toBe("pass");
});

test("the results are counted by what became of them", () => {
  const many = (count, name, changes = {}) =>
    Array.from({ length: count }, (_, at) => bare({ scenario: `${name} ${at}`, ...changes }));
  const same = [...many(2, "open", { verdict: "fail" }), ...many(4, "same")];
  const old = [...same, ...many(1, "worse"), ...many(3, "mended", { verdict: "fail" }), ...many(6, "removed")];
  const current = [...same, ...many(1, "worse", { verdict: "fail" }), ...many(3, "mended"), ...many(5, "new")];
  expect(gate(old, current).reason).toContain(
    "1 worse, 2 not yet known, 3 changed and no worse, 4 unchanged, 5 new, 6 removed.",
  );
  expect(gate([], [])).toMatchObject({ verdict: "inconclusive", reason: expect.stringMatching(/no test in.*none/s) });
});

test("the gate states the largest rise in cost", () => {
  const costing = (...totals) => totals.map((totalUsd, at) => billed(`compactor ${at}`, "k", { totalUsd }));
  expect(gate(costing(2, 2), costing(3, 4))).toMatchObject({
    costRise: 1,
    reason: expect.stringContaining("The cost rose by 100% at most, in 2 results."),
  });
  expect(gate(costing(2, 2), costing(3, 1)).reason).toContain("The cost rose by 50%.");
});

test("removed tests are named, five at most, with the flag that allows them", () => {
  const removing = (names, options?) =>
    gate([foldCost(), ...[...names].map((name) => bare({ test: name, model: "m" }))], [foldCost()], options).reason;
  const five = 'Only the old report has "a" on m, "b" on m, "c" on m, "d" on m, "e" on m';
  expect(removing("abcdefg")).toContain(`${five} and 2 more. If that is meant, pass --allow-removed.\n`);
  expect(removing("abcde", { allowRemoved: true })).toContain(`${five}.\n`);
});

test("results that cannot be told apart excuse only their own test's removal", () => {
  const [old, current] = [
    [foldCost(), run("kk"), run("kl")],
    [foldCost(), run("lk"), run("ll")],
  ];
  expect(gate(old, current).verdict).toBe("inconclusive");
  for (const other of [{ scenario: "other" }, { test: "other" }, { model: "other" }])
    expect(gate([...old, bare({ scenario: "probe-survival", ...other })], current).verdict).toBe("fail");
  expect(gate([run("kk"), run("kl")], [run("kk")]).verdict).toBe("fail");
});

test("a critical class needs one result that scores facts", () => {
  const options = { critical: ["user-constraint"] };
  expect(gate([bare(), run("k")], [bare(), run("k")], options).verdict).toBe("pass");
  expect(() => gate([foldCost()], [foldCost()], options)).toThrow("scores facts");
});

test("a critical class binds only the results that ask about it", () => {
  const order = survival(
    outcomesOf(["k"]).map((one) => ({ ...one, class: "order" })),
    { test: "order" },
  );
  expect(gate([order, run("kl")], [order, run("kk")], { critical: ["order"] }).verdict).toBe("pass");
});

test("the gate says what it measured, and what it did not", () => {
  const measured = (...results) => gate(results, results).reason.split("\n").at(-1);
  expect(measured(run("k"), foldCost(), bare())).toBe(
    "This compares the facts kept in 1 result (answered by acme/large), the cost in 2 results, and the test's own verdict in 3 results.",
  );
  expect(measured(bare())).toMatch(/in 1 result\. Facts were not measured: .* The cost was not measured\.$/);
  expect(gate([run("k")], [run("k", { seed: 2 })]).measured).toEqual({ verdicts: 0, facts: 0, cost: 0 });
});

test("facts that no test could judge leave the gate open", () => {
  const [arm] = run("kk").arms;
  const both = run("kk", { arms: [arm, { ...arm, arm: "full" }] });
  expect(gate([both], [run("kk")]).results[0].reason).toContain('leaves "full" out');
  const [first, second] = strategies().strategies;
  const lossy = strategies({ strategies: [{ ...first, outcomes: second.outcomes }] });
  expect(gate([strategies({ strategies: [first] })], [lossy]).outcome).toBe("not yet known");
  const unjudged = (window) => foldCost({ verdict: "inconclusive", window });
  expect([1, 2].map((window) => gate([unjudged(1)], [unjudged(window)]).verdict)).toEqual(["pass", "inconclusive"]);
});

test("probes that share a masked name are paired in their order", () => {
  const masked = (letters) =>
    survival(outcomesOf(Array(6).fill(letters)).map((one) => ({ ...one, probe: "[secret]" })));
  expect(gate([masked("klk")], [masked("kll")]).results[0].change.survival.arms[0]).toMatchObject({
    lost: { length: 6 },
    gained: [],
  });
});

test("the same answers with another cause of loss and another price are no worse, even without a verdict", () => {
  const result = (cause, costUsd) =>
    survival(
      outcomesOf(["kl"]).map((one) => ({ ...one, death: { cause, fold: 1 } })),
      { verdict: "inconclusive" },
      { costUsd },
    );
  expect(gate([result("dropped", 1)], [result("unused", 2)])).toMatchObject({ verdict: "pass", costRise: 1 });
});
