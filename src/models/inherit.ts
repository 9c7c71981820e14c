import type { Api } from "../conversation/message.js";
import { claudeName } from "./families.js";
import type { Profile, ProfileOverrides } from "./profile.js";

/** How a model is reached. An endpoint that a user added has no dialect unless they gave it one. */
export interface ModelRoute {
  api: Api;
  dialect: Profile["dialect"] | undefined;
}

const OWN_APIS: Partial<Record<Profile["dialect"], Api[]>> = {
  anthropic: ["messages"],
  openai: ["chat", "responses"],
  deepseek: ["chat", "responses", "messages"],
  gemini: ["chat"],
};

export function cacheRulesOf(profile: Profile): ProfileOverrides {
  return Object.fromEntries(
    Object.entries(profile).filter(([field]) => field.startsWith("cache") || field === "toolChoiceNone"),
  );
}

/** What stays true of a model behind another endpoint. */
export function throughRoute(served: Profile, route: ModelRoute): ProfileOverrides {
  // A cloud takes fewer betas than the maker's own API, and refuses the others.
  const {
    provider: _provider,
    name: _name,
    api: _api,
    betas: _betas,
    body: _body,
    stream: _stream,
    dialect,
    ...model
  } = served;
  const speaksAsMaker = (route.dialect ?? dialect) === dialect && OWN_APIS[dialect]?.includes(route.api);
  if (speaksAsMaker) return { ...model, dialect };
  // A gateway that translates may move a late system message to the front, which would break the cache unseen.
  const { outputInWindow: _outputInWindow, ...translated } = model;
  return { ...translated, midSystem: "nowhere", nativeCompaction: false };
}

/** The model behind one of OpenRouter's names, where a single maker serves it. */
export function openRouterUpstream(routed: string): string | undefined {
  const [vendor, name = ""] = routed.replace(/:.*/s, "").split("/");
  if (vendor === "anthropic") return `anthropic/${claudeName(name) ?? name}`;
  if (vendor === "openai" && /^(gpt-|o)\d/.test(name)) return `openai/${name}`;
  return vendor === "google" && name.startsWith("gemini-") ? `gemini/${name}` : undefined;
}
