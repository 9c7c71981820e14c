import { groupBy } from "../../group.js";
import { knownWindow, loggedProfile } from "../logged-model.js";
import type { Agent } from "./agent.js";
import { spacedJson } from "./json.js";

/** opencode compacts this far below a model's input limit. For a model without that limit, it ignores the reserve. */
const RESERVE = 20_000;

export const opencode: Agent = {
  title: "opencode",
  version: "1.19.5",
  summaryRequest: { sends: "folded", resultTokens: 500 },
  tailTokens: 15_000,
  triggerNote: "opencode compacts at its input limit less its reserve.",
  trigger(tokens, models) {
    // Its configuration takes a model's three limits only together, so the other two have to be known.
    const limited = models.flatMap(({ provider, model }) => {
      const [context, output] = [knownWindow(model), loggedProfile(model).maxOutput];
      return provider && context ? [{ provider, model, limit: { context, input: tokens + RESERVE, output } }] : [];
    });
    if (limited.length === 0) return [];
    const providers = [...groupBy(limited, ({ provider }) => provider)].map(([provider, own]) => [
      provider,
      { models: Object.fromEntries(own.map(({ model, limit }) => [model, { limit }])) },
    ]);
    const text = spacedJson({ compaction: { reserved: RESERVE }, provider: Object.fromEntries(providers) });
    return [{ file: "~/.config/opencode/opencode.json", text }];
  },
  instruction: (text) => [
    {
      file: "~/.config/opencode/plugins/summary-focus.js",
      text: `export const SummaryFocus = async () => ({
  "experimental.session.compacting": async (_, { context }) => { context.push(${JSON.stringify(text)}); },
});`,
    },
  ],
};
