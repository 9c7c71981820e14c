import { createHash } from "node:crypto";
import { createModel } from "../models/client.js";
import type { Evidence, Fetch, Model } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import type { Profile } from "../models/profile.js";
import { type Exchange, endpointIn, TIMING_HEADER } from "../models/transport.js";
import { describeDifference } from "./difference.js";
import type { TrialRecord } from "./fixture.js";
import { uniqueLabels } from "./labels.js";
import { type Mask, type Masker, maskStrings, replayMasker } from "./masks.js";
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
  readonly #masks: readonly Mask[];
  readonly #maskedHashes = new Map<Exchange, string>();
  #masker: Masker | undefined;

  constructor(record: TrialRecord, describeMiss: (what: string) => string, masks: readonly Mask[] = []) {
    this.#masks = masks;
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

  #masked(body: string): string {
    const { exchanges } = this.#record;
    const times = [exchanges[0], exchanges.at(-1)].flatMap((exchange) => exchange?.startedAt ?? []);
    this.#masker ??= replayMasker(this.#masks, times);
    return JSON.stringify(maskStrings(JSON.parse(body), this.#masker));
  }

  /** Tried only after a miss, so masks cost an exact replay nothing and cannot change it. */
  #takeMasked(endpoint: string, body: string): Recorded | undefined {
    const wanted = hashOf(endpoint, this.#masked(body));
    const waiting = new Set(this.unused);
    const match = this.#record.exchanges.find((exchange) => {
      if (!waiting.has(exchange)) return false;
      const hash = this.#maskedHashes.get(exchange) ?? hashOf(exchange.endpoint, this.#masked(exchange.request));
      this.#maskedHashes.set(exchange, hash);
      return hash === wanted;
    });
    return match && this.#take(hashOf(match.endpoint, match.request));
  }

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
      const endpoint = endpointIn(url);
      const response = await route(
        hashOf(endpoint, body),
        (hash) => this.#take(hash) ?? this.#takeMasked(endpoint, body),
      );
      const recorded = (): string[] => this.unused.map(({ request }) => this.#masked(request));
      return response ?? this.#fail(() => `this request. ${describeDifference(this.#masked(body), recorded())}`);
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
