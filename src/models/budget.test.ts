import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../scratch.testkit.js";
import { sharedBudget } from "./budget.js";
import { connect, hello, kindOf, sse } from "./client.testkit.js";
import { holdHeadroom } from "./disk.js";
import { Ledger } from "./ledger.js";

const id = "anthropic/claude-sonnet-5-5";
const pathIn = (folder) => join(folder, "ledger.jsonl");
const budgetAt = (folder, usd, tokens, ledger = new Ledger(pathIn(folder), "now")) =>
  sharedBudget(ledger, { usd, tokens }, holdHeadroom(folder));
const spendingIn = (folder) => Ledger.read(pathIn(folder), "now").spending;

test("holds across workers, and a call that could pass it is not sent", async () => {
  const folder = scratchFolder();
  const workers = [0, 1].map(() => connect(id, undefined, { budget: budgetAt(folder, 0.003) }));
  let spent = 0;
  const spend = async () => {
    for (let call = 0; call < 100; call++) spent += (await workers[call % 2].model.complete(hello)).costUsd;
  };
  await expect(spend()).rejects.toMatchObject({ kind: "budget", message: expect.stringContaining("RESUME=1") });
  expect(spent).toBeGreaterThan(0.0015);
  expect(spent).toBeLessThanOrEqual(0.003);
  expect(workers.flatMap(({ sent }) => sent)).toHaveLength(workers.flatMap(({ kept }) => kept).length);
});

test("calls wait for those in flight instead of stopping on their worst case", async () => {
  const { model } = connect(id, undefined, { budget: budgetAt(scratchFolder(), 0.015) });
  const calls = Array.from({ length: 4 }, () => kindOf(model.complete({ ...hello, maxOutputTokens: 1000 })));
  expect(await Promise.all(calls)).toEqual(Array(4).fill("reply"));
});

test("a lost reply counts in full", async () => {
  const { model, sent } = connect(id, () => sse(), { budget: budgetAt(scratchFolder(), 0.003) });
  expect([await kindOf(model.complete(hello)), sent.length]).toEqual(["budget", 2]);
});

test("a model without prices is held by tokens", async () => {
  const { model } = connect("openai/unlisted", undefined, { budget: budgetAt(scratchFolder(), 5, 50) });
  await expect(model.complete(hello)).rejects.toThrow("BUDGET_TOKENS=50");
});

test("what was paid, what was lost and what was turned away stay apart, also across a resume", async () => {
  const folder = scratchFolder();
  const faults = [
    () => sse(),
    () => sse({ type: "error", error: { type: "rate_limit_error" } }),
    () => new Response("{}", { status: 500, headers: { "retry-after-ms": "1" } }),
  ];
  const faulty = (response, attempt) => faults[attempt - 1]?.() ?? response;
  const earlier = budgetAt(folder, 1, undefined, new Ledger(pathIn(folder), "before"));
  const first = await connect(id, faulty, { budget: earlier }).model.complete(hello);
  const { model } = connect(id, undefined, { budget: budgetAt(folder, 1) });
  const second = await model.complete(hello);
  const { counted, spending } = Ledger.read(pathIn(folder), "now");
  expect(spending).toEqual({
    calls: 2,
    costUsd: first.costUsd + second.costUsd,
    earlierUsd: first.costUsd,
    unpricedCalls: 0,
    lostReplies: 1,
    allowanceUsd: expect.closeTo(counted.usd - spending.costUsd, 9),
  });
  expect(spending.allowanceUsd).toBeGreaterThan(0.001);
});

test("a local model without prices is counted, and no limit stops it", async () => {
  const folder = scratchFolder();
  await connect("local/m", undefined, { budget: budgetAt(folder, 0, 1) }).model.complete(hello);
  expect(spendingIn(folder)).toMatchObject({ calls: 0, unpricedCalls: 1, lostReplies: 0 });
});

test("a disk that fills during a call keeps its reply and its cost, stops the next, and leaves a ledger that resumes", async () => {
  const folder = scratchFolder();
  const ledger = new Ledger(pathIn(folder), "now");
  let appends = 0;
  const filling = {
    balance: () => ledger.balance(),
    append(entry) {
      if (++appends !== 2) return ledger.append(entry);
      appendFileSync(pathIn(folder), '{"version":2,"usd":-0.00');
      throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
    },
  };
  const { model, sent } = connect(id, undefined, { budget: budgetAt(folder, 1, undefined, filling) });
  const { costUsd } = await model.complete(hello);
  await expect(model.complete(hello)).rejects.toMatchObject({
    kind: "disk",
    message: expect.stringMatching(/^The disk that holds .* is full.*RESUME=1/),
  });
  expect([sent.length, spendingIn(folder)]).toMatchObject([1, { costUsd, lostReplies: 0 }]);
  expect(await kindOf(connect(id, undefined, { budget: budgetAt(folder, 1) }).model.complete(hello))).toBe("reply");
});

test("a damaged ledger is named, and nothing is sent", async () => {
  const folder = scratchFolder();
  appendFileSync(pathIn(folder), '{"version":2,"usd":"much"}\n');
  const { model, sent } = connect(id, undefined, { budget: budgetAt(folder, 1) });
  await expect(model.complete(hello)).rejects.toThrow(/^Line 1 of .*ledger\.jsonl is damaged/);
  expect(sent).toEqual([]);
});
