import { createHash } from "node:crypto";
import { createModel } from "../models/client.js";
import type { Evidence, Fetch, Model } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import type { Profile } from "../models/profile.js";
import { type Exchange, endpointIn, TIMING_HEADER } from "../models/transport.js";
import { describeDifference } from "./difference.js";
import type { TrialRecord } from "./fixture.js";
import { uniqueLabels } from "./labels.js";
import type { Trial } from "./trials.js";

export const REPLAY_ORIGIN = "http://replay.foldcheck.invalid";

export type Recorded = [status: number, body: string, headers: Record<string, string>];
/** Carries a request's hash to `take`, and its answer back as a response. */
export type Route = (hash: string, take: (hash: string) => Recorded | undefined) => Promise<Response | undefined>;

function hashOf(endpoint: string, body: string): string {
  return createHash("sha1").update(endpoint).update(body).digest("hex");
}

/** Plays one trial back. A request matches by its body and its position among identical ones, in any order. */
export class Player {
  /** The first thing that was asked for and not recorded. It is kept, since the code under test may swallow the error. */
  miss: ModelError | undefined;
  readonly #record: TrialRecord;
  readonly #unused = new Map<string, Exchange[]>();
  readonly #describeMiss: (what: string) => string;

  constructor(record: TrialRecord, describeMiss: (what: string) => string) {
    this.#record = record;
    this.#describeMiss = describeMiss;
    for (const exchange of record.exchanges) {
      const hash = hashOf(exchange.endpoint, exchange.request);
      this.#unused
        .set(hash, this.#unused.get(hash) ?? [])
        .get(hash)
        ?.push(exchange);
    }
  }

  get unused(): Exchange[] {
    return [...this.#unused.values()].flat();
  }

  #fail(what: () => string): never {
    this.miss ??= new ModelError("fixture-miss", this.#describeMiss(what()));
    throw this.miss;
  }

  #take = (hash: string): Recorded | undefined => {
    const exchange = this.#unused.get(hash)?.shift();
    if (!exchange) return undefined;
    const { status, response, contentType, startedAt, durationMs } = exchange;
    return [status, response, { "content-type": contentType, [TIMING_HEADER]: `${startedAt},${durationMs}` }];
  };

  trial(setup: {
    id: string;
    summaryId: string;
    profiles: Record<string, Profile>;
    evidence: Evidence;
    route: Route;
  }): Trial {
    const { profiles, evidence, route } = setup;
    const fetch: Fetch = async (url, init) => {
      const body = String(init.body);
      const response = await route(hashOf(endpointIn(url), body), this.#take);
      return (
        response ??
        this.#fail(
          () =>
            `this request. ${describeDifference(
              body,
              this.unused.map(({ request }) => request),
            )}`,
        )
      );
    };
    const modelOf = (id: string): Model => {
      const profile = profiles[id] ?? this.#fail(() => `the model ${id}.`);
      return createModel({
        id,
        profile,
        evidence,
        connection: { baseUrl: `${REPLAY_ORIGIN}/v1`, apiKey: "none", fetch, now: () => 0, maxRetries: 0 },
      });
    };
    const unique = uniqueLabels();
    const remember = async <T>(label: string): Promise<T> => {
      const key = unique(label);
      return Object.hasOwn(this.#record.values, key)
        ? (this.#record.values[key] as T)
        : this.#fail(() => `its ${key}: the test now runs a trial that it did not run then.`);
    };
    return {
      model: modelOf(setup.id),
      summaryModel: modelOf(setup.summaryId),
      clock: { now: () => this.#record.exchanges[0]?.startedAt ?? 0, sleep: async () => {} },
      remember,
      nonce: () => remember("nonce"),
      evictCache: () => remember("cache eviction"),
    };
  }
}

/** A route that leaves the process's network alone, for a resumed live run. */
export const directRoute: Route = async (hash, take) => {
  const [status, body, headers] = take(hash) ?? [];
  return status === undefined ? undefined : new Response(body, { status, headers });
};
