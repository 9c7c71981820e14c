import { groupBy } from "../../group.js";
import { costOf } from "../../models/prices.js";
import type { Profile } from "../../models/profile.js";
import { resolveProfile } from "../../models/resolve.js";
import { breakName } from "../../serve/break-text.js";
import { profileOfName } from "../../serve/profile.js";
import { type CacheBreak, createWatcher } from "../../serve/watcher.js";
import { sum } from "../../stats/sum.js";
import type { AgentRequest } from "../../subjects/agent/request.js";
import type { CacheLossShare } from "../cache-loss.js";
import type { ObservedAgent } from "./observe.js";

interface AgentCache {
  breaks: CacheBreak[];
  betweenFolds: CacheLossShare;
}

/** The model whose cache rules and prices an agent's requests are simulated with. */
export function pricingOf({ requests }: ObservedAgent): Profile {
  const { api = "chat", model = "" } = requests.find(({ kind }) => kind === "working") ?? {};
  const named = profileOfName(model, api);
  return named.prices ? named : resolveProfile(api === "messages" ? "sim/anthropic" : "sim/openai");
}

/** OpenAI's APIs cache with no marker, so what a fold or its summary request cannot read there is the fold's price. */
function withoutMarkerAdvice(found: CacheBreak, { api, kind }: AgentRequest, atFold: boolean): CacheBreak {
  if (api === "messages" || (kind === "working" && !atFold)) return found;
  const { also, ...rest } = found;
  return { ...(also === "no-marker" ? rest : found), cause: found.cause === "no-marker" ? "fold" : found.cause };
}

const simulated = new WeakMap<ObservedAgent, AgentCache>();

function simulate(agent: ObservedAgent): AgentCache {
  const profile = pricingOf(agent);
  const watcher = createWatcher();
  const [breaks, between]: [CacheBreak[], CacheBreak[]] = [[], []];
  let billUsd = 0;
  for (const request of agent.requests) {
    const { number, api, body, kind } = request;
    const { cacheBreak, ...billed } = watcher.send({ number, api, body, profile });
    if (profile.prices) billUsd += costOf(profile.prices, { ...billed, output: 0 }, { longWrite: billed.longWrite });
    if (!cacheBreak) continue;
    const atFold = agent.folds.some(({ place }) => place.request === number);
    breaks.push(withoutMarkerAdvice(cacheBreak, request, atFold));
    // Nothing that the agent does can get a short prompt cached.
    const isShort = [cacheBreak.cause, cacheBreak.also].includes("below-minimum");
    if (kind === "working" && !atFold && !isShort) between.push(cacheBreak);
  }
  const lostBy = (some: CacheBreak[]): number => sum(some.map(({ lostUsd }) => lostUsd ?? 0));
  const [[dearest] = []] = [...groupBy(between, breakName).values()].sort((a, b) => lostBy(b) - lostBy(a));
  return {
    breaks,
    betweenFolds: { lostUsd: lostBy(between), billUsd, cause: dearest ? breakName(dearest) : "" },
  };
}

export function cacheOf(agent: ObservedAgent): AgentCache {
  return simulated.get(agent) ?? (simulated.set(agent, simulate(agent)).get(agent) as AgentCache);
}
