import { groupBy } from "../../group.js";
import type { Agent } from "./agent.js";
import { spacedJson } from "./json.js";

/**
 * pi compacts when less than its reserve is left of the window. A log does not say which window pi assumed, so the
 * setting fixes that too, at the first of these that holds the logs' prompts and leaves pi its usual reserve.
 */
const USUAL_WINDOWS = [200_000, 272_000, 400_000, 1_000_000];
const USUAL_RESERVE = 16_384;

export const pi: Agent = {
  title: "pi",
  version: "1.10.0",
  summaryRequest: { sends: "folded", resultTokens: 500 },
  tailTokens: 20_000,
  triggerNote: "pi compacts at its window less its reserve.",
  trigger(tokens, models) {
    const sized = models.flatMap(({ provider, model, peakTokens }) => {
      const window = USUAL_WINDOWS.find((size) => size >= Math.max(peakTokens, tokens + USUAL_RESERVE));
      return provider && window ? [{ provider, model, window }] : [];
    });
    if (sized.length === 0) return [];
    const reserves = sized.map(({ provider, model, window }) => [
      `${provider}/${model}`,
      { reserveTokens: window - tokens },
    ]);
    const providers = [...groupBy(sized, ({ provider }) => provider)].map(([provider, own]) => [
      provider,
      { modelOverrides: Object.fromEntries(own.map(({ model, window }) => [model, { contextWindow: window }])) },
    ]);
    return [
      {
        file: "~/.pi/agent/settings.json",
        text: spacedJson({ compaction: { modelOverrides: Object.fromEntries(reserves) } }),
      },
      { file: "~/.pi/agent/models.json", text: spacedJson({ providers: Object.fromEntries(providers) }) },
    ];
  },
  lifetime: (lifetime) => [{ file: "~/.profile", text: `export PI_CACHE_RETENTION=${lifetime}` }],
  instruction: (text) => [
    {
      file: "~/.pi/agent/extensions/summary-focus.ts",
      text: `import { compact } from "@earendil-works/pi-coding-agent";
export default (pi) => pi.on("session_before_compact", async (event, { model, modelRegistry }) => {
  const { apiKey, headers } = await modelRegistry.getApiKeyAndHeaders(model);
  const focus = [event.customInstructions, ${JSON.stringify(text)}].join(" ");
  return { compaction: await compact(event.preparation, model, apiKey, headers, focus, event.signal) };
});`,
    },
  ],
};
