import fc from "fast-check";
import { expect, test } from "vitest";
import { createCache } from "../../cache/cache.js";
import type { Segment } from "../../cache/prompt.js";
import { loggedProfile } from "../logged-model.js";
import { block, isResult } from "./blocks.js";
import { CacheReader } from "./cache-reader.js";
import { ReplayContext } from "./context.js";
import { prune } from "./maintain.js";

const HEAD = 5000;
const turn = fc.record({
  results: fc.array(fc.integer({ min: 20, max: 3000 }), { minLength: 1, maxLength: 3 }),
  /** How far back a result is pruned. */
  prunes: fc.option(fc.nat(60), { freq: 2 }),
  compacts: fc.nat(30).map((draw) => draw === 0),
});

test.each(["claude-sonnet-4-5", "gpt-5.4", "gpt-5.6"])(
  "%s reads the same as when it is sent every message",
  (model) => {
    const property = fc.property(fc.array(turn, { minLength: 30, maxLength: 50 }), (turns) => {
      const [context, reader] = [new ReplayContext(), new CacheReader(HEAD)];
      const whole = createCache({ ...loggedProfile(model), cacheIntervalTokens: 128 });
      let position = 0;
      for (const [at, { results, prunes, compacts }] of turns.entries()) {
        if (compacts) context.replace([block("summary", position++, 2000)]);
        const target = prunes === null ? undefined : context.blocks.at(-1 - prunes);
        if (target && isResult(target)) prune(context, (old) => old === target);
        context.push(block("assistant", position++, 100));
        for (const tokens of results) context.push(block("tool-result", position++, tokens));
        const head: Segment = { key: "head", kind: "system", tokens: HEAD, marker: "short" };
        const segments = [head, ...context.blocks.map(({ segment }) => segment)];
        expect(reader.read(context, model, at, "short")).toBe(
          whole.send({ segments, at, endMarker: "short" }).cacheRead,
        );
      }
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  },
);
