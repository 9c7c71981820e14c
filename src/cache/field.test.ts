import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { resolveProfile } from "../models/resolve.js";
import { promptTokens } from "../models/usage.js";
import { profileOfName } from "../serve/profile.js";
import { countBlock } from "../simulator/count.js";
import { render } from "../simulator/render.js";
import { blocksOf } from "../wire/blocks.js";
import { apiOfPath, parseBody } from "../wire/body.js";
import { createCache } from "./cache.js";

const folder = process.env.FIELD_DATA ?? "";
const load = (...path) => JSON.parse(readFileSync(join(folder, ...path), "utf8"));

/** The predicted and the reported read of each request after the first. No times were recorded, so none passes. */
function replay(file) {
  let cache = null;
  return load("wire", file)
    .filter(({ request, expectedUsage }) => request && expectedUsage)
    .map(({ path, request, expectedUsage }, index) => {
      const api = apiOfPath(path.split("?")[0]);
      const body = parseBody(api, request);
      const profile = profileOfName(body.model, api);
      const prompt = render(blocksOf(api, body).map(countBlock), body, profile);
      // The provider's own count of the prompt decides whether it reaches the minimum.
      const scale = promptTokens(expectedUsage) / prompt.tokens;
      const segments = prompt.segments.map((segment) => ({ ...segment, tokens: segment.tokens * scale }));
      cache ??= createCache(profile);
      const predicted = cache.send({ ...prompt, segments, at: 0 }).cacheRead > 0;
      return { request: `${file} ${index + 1}`, predicted, reported: expectedUsage.cacheRead > 0 };
    })
    .slice(1);
}

const agreement = (requests) =>
  `${requests.filter(({ predicted, reported }) => predicted === reported).length} of ${requests.length} agree`;

describe.skipIf(!folder)("the cache model against hosted providers' traffic", () => {
  test("hit or miss, in every recorded sequence", async ({ annotate }) => {
    const files = readdirSync(join(folder, "wire"), { recursive: true }).filter((file) => file.endsWith(".json"));
    const requests = files.flatMap(replay);
    await annotate(agreement(requests));
    expect(requests).toHaveLength(19);
    expect(requests.filter(({ reported }) => reported)).toHaveLength(9);
    // Identical requests that OpenAI's best-effort cache missed after it had hit.
    expect(requests.filter(({ predicted, reported }) => predicted !== reported)).toEqual([
      { request: "openai-chat/cache-automatic.json 3", predicted: true, reported: false },
      { request: "openai-chat/cache-automatic.json 4", predicted: true, reported: false },
    ]);
  });

  test("the exact hit, in a DeepSeek agent's run", async ({ annotate }) => {
    const { messages } = load("transcripts/openai-messages/mini-swe-agent-deepseek.traj.json");
    const cache = createCache(resolveProfile("deepseek/deepseek-flash"));
    const segments = [];
    let length = 0;
    const turns = messages
      .flatMap((message) => message.extra?.response ?? [])
      .map(({ created, usage }, index) => {
        segments.push({ key: `input ${index}`, kind: "user", tokens: usage.prompt_tokens - length });
        const output = [{ key: `output ${index}`, kind: "assistant", tokens: usage.completion_tokens }];
        const { cacheRead } = cache.send({ segments, output, at: created * 1000 });
        segments.push(...output);
        length = usage.prompt_tokens + usage.completion_tokens;
        return { request: index + 1, predicted: cacheRead, reported: usage.prompt_cache_hit_tokens };
      })
      .slice(1);
    await annotate(agreement(turns));
    expect(turns).toHaveLength(63);
    // Both read more than the run had sent so far, so something outside it had warmed the cache.
    expect(turns.filter(({ predicted, reported }) => predicted !== reported)).toEqual([
      { request: 2, predicted: 1664, reported: 1792 },
      { request: 3, predicted: 1792, reported: 4352 },
    ]);
  });
});
