import { expect, test } from "vitest";
import { assistant, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { foldCost } from "../scenarios/fold-cost/scenario.js";
import { simulated } from "../scenarios/simulated.testkit.js";
import { TurnMeter } from "./bill.js";

test("each turn reads the last prompt and writes the rest, and a fold adds its calls and rewrite", () => {
  const exchange = [user("Go on, please."), assistant("Done.")];
  const [asked, said] = exchange.map((message) => countTokens([message]));
  const profile = { cacheMinTokens: 0, prices: { input: 2, output: 10, cacheRead: 1, cacheWrite: 3 } };
  const meter = new TurnMeter({ profile, prompt: [], tools: [], tokenScale: 1, window: 100 });
  meter.append([...exchange, ...exchange], 1);
  meter.addCalls({ costUsd: 1, usage: { uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0 } });
  meter.addFold({ tokensAfter: 99, rewriteUsd: 2 });
  meter.append(exchange, 2);
  const turns = asked * 3 + (asked + (said + asked) * 3) + (99 + asked * 3) + 3 * said * 10;
  expect(meter.bill).toMatchObject({
    turns: 3,
    summariserUsd: 1,
    totalUsd: expect.closeTo(3 + turns / 1e6, 9),
    overWindow: { turn: 3, generation: 2, tokens: 99 + asked },
  });
});

test("over a long conversation, never folding costs more than truncating", async () => {
  const options = { ...simulated("sim/anthropic"), arms: ["incremental"], gens: 40, rounds: 2, resultBytes: 400 };
  const billOf = async (compactor) => (await foldCost({ ...options, compactor })).arms[0].bill.totalUsd;
  expect(await billOf(() => undefined)).toBeGreaterThan(await billOf("truncate"));
});
