import { expect, test } from "vitest";
import { evalFile, installed } from "./project.testkit.js";

// A real llama-server, which `.ci/run` starts. Its model may talk nonsense: only the protocols are under test.
const url = process.env.LLAMA_SERVER_URL;

test.skipIf(!url)("a real server is driven, recorded and replayed through all three adapters", async () => {
  const user = installed({
    "evals/cold.eval.ts": evalFile(
      "expect(await foldcheck.coldRestart({ model, idleMs: 0, rounds: 4, resultBytes: 1100, tailTokens: 0, recentKeep: 2, answerTokens: 16 })).toPass();",
    ),
  });
  const MODELS = "local/tiny@chat,local/tiny@messages,local/tiny@responses";
  expect(await user.start({ LIVE: "1", RECORD: "1", MODELS, LOCAL_BASE_URL: url })).toMatchObject({ exitCode: 0 });
  const live = user.report().results;
  expect(live.map(({ model }) => model).join()).toBe(MODELS);
  for (const { cold, warm } of live) {
    expect(cold.control.hitTokens).toBe(0);
    expect(warm.control.hitTokens / warm.control.promptTokens).toBeGreaterThan(0.9);
  }
  expect((await user.start()).exitCode).toBe(0);
  const recording = expect.objectContaining({ server: expect.stringContaining("llama.cpp") });
  expect(user.report().results).toEqual(live.map((result) => ({ ...result, evidence: "recorded", recording })));
});
