import { createModel } from "../models/client.js";
import type { ModelConfig } from "../models/config.js";
import type { Clock, Model } from "../models/model.js";
import type { Profile } from "../models/profile.js";
import { resolveProfile } from "../models/resolve.js";
import type { LongThinking } from "./refusal.js";
import { createSimulator } from "./simulator.js";

/** A Monday, at the start of the longest stretch of DeepSeek's peak hours, so that list prices apply. */
const START = Date.UTC(2026, 11, 21, 6);

export interface SimulatedModelOptions {
  config?: ModelConfig;
  /** Used in place of the profile that `id` names. */
  profile?: Profile;
  /** A window below the model's own. */
  window?: number;
  thinking?: LongThinking;
}

/** A model on a simulator of its own, with an empty cache and a clock that only `sleep` moves. */
export function simulatedModel(id: string, options: SimulatedModelOptions = {}): { model: Model; clock: Clock } {
  const listed = options.profile ?? resolveProfile(id, options.config);
  const profile = { ...listed, window: Math.min(listed.window, options.window ?? listed.window) };
  let time = START;
  const now = (): number => time;
  const sleep = async (ms: number): Promise<void> => {
    time += ms;
  };
  const simulator = createSimulator({ profileFor: () => profile, now, thinking: options.thinking });
  const connection = {
    baseUrl: "http://simulator.invalid/v1",
    apiKey: "none",
    fetch: (url: string, init: RequestInit) => simulator(new Request(url, init)),
    now,
    sendPurpose: true,
    maxRetries: 0,
  };
  return { model: createModel({ id, profile, evidence: "simulated", connection }), clock: { now, sleep } };
}
