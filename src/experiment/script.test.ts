import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fullTextOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { whyInvalid } from "../conversation/tool-pairs.js";
import { v1 } from "../generators/v1/generator.js";
import { scratchFolder } from "../scratch.testkit.js";
import { loadConversation } from "../transcripts/load.js";
import { writeScript } from "./script.js";

const plan = { gens: 4, rounds: 2, resultBytes: 600, probesPerClass: 2 };

test("each value stands once, in the first three generations, and no question gives one away", () => {
  fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 1, max: 9 }), (seed, trial) => {
      const { generations, probes } = writeScript(plan, { generator: v1, seed, trial });
      const body = generations.flat(2);
      const text = body.map(fullTextOf).join("\n");
      expect(whyInvalid(body)).toBeUndefined();
      expect(probes).toHaveLength(22);
      for (const probe of probes) {
        for (const value of [...probe.accept, ...(probe.reject ?? []), ...(probe.stale ?? [])])
          expect(text.split(value)).toHaveLength(2);
        expect(probe.settledAt).toBeLessThanOrEqual(generations.slice(0, 3).flat(2).length);
        for (const guess of [probe.question, "no", "yes"]) expect(v1.scorer.judge(guess, probe)).not.toBe("right");
        if (probe.accept[0]) expect(fullTextOf(body[probe.valueAt])).toContain(probe.accept[0]);
        if (probe.stale) expect(text.indexOf(probe.stale[0])).toBeLessThan(text.indexOf(probe.accept[0]));
      }
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("a full generation is about 20,000 tokens", () => {
  const { generations } = writeScript({ ...plan, rounds: 12, resultBytes: 6000 }, { generator: v1, seed: 1, trial: 1 });
  expect(countTokens(generations[3].flat()) / 20_000).toBeCloseTo(1, 0.8);
});

test("an unknown class lists the valid ones", () => {
  expect(() => writeScript({ ...plan, classes: ["rules"] }, { generator: v1, seed: 1, trial: 1 })).toThrow(
    /"rules".*user-constraint, correction/,
  );
});

test("a user's questions are placed in their transcript, and one that is not there is refused", async () => {
  const log = await loadConversation("retry-bug");
  const probeFile = join(scratchFolder(), "probes.json");
  const word = /[a-z]{7,}/.exec(log.messages.find(({ role }) => role === "user").content)[0];
  const read = (probes) => {
    writeFileSync(probeFile, `\ufeff${JSON.stringify(probes)}`);
    return writeScript({ ...plan, probeFile }, { generator: v1, seed: 1, trial: 1, log });
  };
  const { generations, probes } = read([{ question: "Which word?", accept: word }]);
  expect(whyInvalid(generations.flat(2))).toBeUndefined();
  expect(fullTextOf(generations.flat(2)[probes.at(-1).valueAt]).toLowerCase()).toContain(word);
  expect(() => read([{ question: "Which?", accept: ["zzyzx"] }])).toThrow(/probe 1 looks for "zzyzx"/);
  expect(() => read({ version: 1, probes: [{ accept: "a" }] })).toThrow(/probes\.0\.question/);
});
