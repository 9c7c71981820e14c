import pLimit, { type LimitFunction } from "p-limit";
import { InputError } from "../errors.js";
import type { Budget, Limits } from "../models/budget.js";
import { createModel } from "../models/client.js";
import { type Credentials, endpointOf } from "../models/endpoint.js";
import { identifyLocalServer } from "../models/local-server.js";
import { type Clock, type Fetch, type Model, wrapModel } from "../models/model.js";
import { preflight } from "../models/preflight.js";
import { type Profile, type ReasoningLevel, supportedLevel } from "../models/profile.js";
import { isSimulated, type ModelConfig, resolveProfile } from "../models/resolve.js";
import type { Exchange } from "../models/transport.js";

const HOSTED_CONCURRENCY = 4;

export interface LiveSetup {
  credentials: Credentials;
  config: ModelConfig;
  budget: Budget;
  limits: Limits;
  fetch: Fetch;
  clock: Clock;
  /** Calls at once to one provider. */
  concurrency?: number;
  timeoutMs?: number;
}

/** A real model that has been found to answer. */
export interface LiveModel {
  profile: Profile;
  server: string;
  /** The weights, template and sampling, where the server tells them. */
  setup?: string;
  /** The server is `foldcheck serve`. */
  simulated: boolean;
  concurrency: number;
  connect(onExchange?: (exchange: Exchange) => void): Model;
  evictCache(): Promise<boolean>;
}

export type OpenModel = (id: string, reasoning: ReasoningLevel) => Promise<LiveModel>;

/** Opens each model of a run once. All that share a provider share its bound on concurrent calls. */
export function liveModels(setup: LiveSetup): OpenModel {
  const { credentials, config, budget, limits, fetch, clock, timeoutMs } = setup;
  const gates = new Map<string, LimitFunction>();
  const opened = new Map<string, Promise<LiveModel>>();

  async function open(id: string, reasoning: ReasoningLevel): Promise<LiveModel> {
    if (isSimulated(id))
      throw new InputError(
        `${id} is simulated, and cannot summarise for a real model. Name a real model in SUMMARY_MODEL.`,
      );
    const profile = resolveProfile(id, config);
    const endpoint = endpointOf(profile, credentials, config);
    const local = profile.dialect === "local" ? await identifyLocalServer(endpoint, fetch) : undefined;
    if (!local && !profile.prices && limits.tokens === undefined) {
      throw new InputError(
        `${id} has no prices, so BUDGET_USD cannot hold it. Give its prices in the plugin's \`models\` option, or set BUDGET_TOKENS.`,
      );
    }
    // A local server has one slot, whose cache a second conversation would displace.
    const concurrency = setup.concurrency ?? (local ? 1 : HOSTED_CONCURRENCY);
    const gate = gates.get(profile.provider) ?? pLimit(concurrency);
    gates.set(profile.provider, gate);
    const simulated = local?.simulated ?? false;
    const connect: LiveModel["connect"] = (onExchange) => {
      const connection = { ...endpoint, fetch, now: clock.now, headers: local?.headers, timeoutMs, budget, onExchange };
      return wrapModel(
        createModel({ id, profile, evidence: simulated ? "simulated" : "live", connection }),
        (request, send) => gate(send, request),
      );
    };
    if (!local) await preflight(connect(), supportedLevel(profile, reasoning));
    const server = local?.description ?? `${profile.provider}'s ${profile.api} API`;
    return {
      profile,
      server,
      setup: local?.setup,
      simulated,
      concurrency,
      connect,
      evictCache: async () => (await local?.evictCache(profile.name)) ?? false,
    };
  }

  return (id, reasoning) => {
    const key = `${id} ${reasoning}`;
    const model = opened.get(key) ?? open(id, reasoning);
    opened.set(key, model);
    // A passing outage must not fail every later test too.
    model.catch((error) => error?.kind === "unavailable" && opened.delete(key));
    return model;
  };
}
