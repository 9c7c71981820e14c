import pLimit, { type LimitFunction } from "p-limit";
import { InputError, messageOf } from "../errors.js";
import type { Budget, Limits } from "../models/budget.js";
import { createModel } from "../models/client.js";
import type { ModelConfig } from "../models/config.js";
import { type Credentials, endpointOf } from "../models/endpoint.js";
import { identifyLocalServer } from "../models/local-server.js";
import { type Clock, type Fetch, type Model, SIMULATED_HEADER, wrapModel } from "../models/model.js";
import { type Network, openNetwork } from "../models/network.js";
import { preflight } from "../models/preflight.js";
import { type Profile, type ReasoningLevel, supportedLevel } from "../models/profile.js";
import { isSimulated, resolveProfile } from "../models/resolve.js";
import type { Exchange } from "../models/transport.js";

const HOSTED_CONCURRENCY = 4;

export interface LiveSetup {
  credentials: Credentials;
  config: ModelConfig;
  budget: Budget;
  limits: Limits;
  /** Imports one of the user's modules, by its path from the project's root. */
  importModule(path: string): Promise<unknown>;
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

async function networkFor({ provider, dialect }: Profile, baseUrl: string, setup: LiveSetup): Promise<Network> {
  const network = await openNetwork(setup.credentials, { baseUrl, local: dialect === "local" });
  const path = setup.config.providers?.[provider]?.fetch;
  if (!path) return network;
  const option = `providers.${provider}.fetch`;
  const module = await setup.importModule(path).catch((error) => {
    throw new InputError(`${option}: ${path} cannot be loaded (${messageOf(error)}).`);
  });
  const own = (module as { default?: unknown }).default;
  if (typeof own !== "function") throw new InputError(`${option}: the default export of ${path} must be a function.`);
  const fetch: Fetch = async (url, init) => own(url, init, network.fetch);
  return { fetch, send: fetch };
}

/** Opens each model of a run once. All that share a provider share its bound on concurrent calls. */
export function liveModels(setup: LiveSetup): OpenModel {
  const { credentials, config, budget, limits, clock, timeoutMs } = setup;
  const gates = new Map<string, LimitFunction>();
  const opened = new Map<string, Promise<LiveModel>>();

  async function open(id: string, reasoning: ReasoningLevel): Promise<LiveModel> {
    if (isSimulated(id))
      throw new InputError(
        `${id} is simulated, and cannot summarise for a real model. Name a real model in SUMMARY_MODEL.`,
      );
    const profile = resolveProfile(id, config);
    const endpoint = endpointOf(profile, credentials, config);
    const { fetch, send } = await networkFor(profile, endpoint.baseUrl, setup);
    const local = profile.dialect === "local" ? await identifyLocalServer(endpoint, fetch) : undefined;
    if (!local && !profile.prices && limits.tokens === undefined) {
      throw new InputError(
        `${id} has no prices, so BUDGET_USD cannot hold it. Give its \`prices\`, or the model that it \`serves\`, in the plugin's \`models\` option, or set BUDGET_TOKENS.`,
      );
    }
    // A local server has one slot, whose cache a second conversation would displace.
    const concurrency = setup.concurrency ?? (local ? 1 : HOSTED_CONCURRENCY);
    const gate = gates.get(profile.provider) ?? pLimit(concurrency);
    gates.set(profile.provider, gate);
    // A hosted provider's address may lead to `foldcheck serve` too, which the answer to the preflight shows.
    let simulated = local?.simulated ?? false;
    const watched: Network["send"] = async (url, init) => {
      const response = await send(url, init);
      simulated ||= response.headers.get(SIMULATED_HEADER) !== null;
      return response;
    };
    const headers = { ...local?.headers, ...endpoint.headers };
    const metered: Budget = {
      async reserve(call) {
        if (simulated) return budget.reserve({ ...call, simulated });
        const held = await budget.reserve(call);
        return { ...held, settle: (reply) => (simulated ? held.release() : held.settle(reply)) };
      },
    };
    const connect: LiveModel["connect"] = (onExchange) => {
      const connection = {
        ...endpoint,
        headers,
        fetch: watched,
        now: clock.now,
        timeoutMs,
        budget: metered,
        onExchange,
      };
      return wrapModel(
        createModel({ id, profile, evidence: simulated ? "simulated" : "live", connection }),
        (request, call) => gate(call, request),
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
