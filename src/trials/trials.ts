import { createHash, randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { InputError } from "../errors.js";
import { SCALES, type Scale, type ScenarioGenerator } from "../generators/generator.js";
import type { Clock, Model } from "../models/model.js";
import type { ModelError } from "../models/model-error.js";
import { REASONING_LEVELS } from "../models/profile.js";
import type { Mask } from "./masks.js";

/** All that one trial takes from the world. A recording keeps it, and a replay gives it back. */
export interface Trial {
  model: Model;
  summaryModel: Model;
  clock: Clock;
  /** Twelve digits, fresh in each live run, that keep a conversation from reading another's cache. */
  nonce(): Promise<string>;
  /** A JSON value from outside, such as a file's text. A replay gives it back without calling `produce`. */
  remember<T>(label: string, produce: () => T | Promise<T>): Promise<T>;
  /** Empties a local server's cache. False where that cannot be done. */
  evictCache(): Promise<boolean>;
  /** @internal Makes an empty folder, which is removed when the trial ends. */
  workspace?(): string;
}

export interface TrialOptions {
  /** A model id. */
  summaryModel?: string;
  /** Lowers the window that the simulator enforces. */
  window?: number;
  /** What a replay overlooks, beside the defaults. */
  masks?: readonly Mask[];
}

export const trialDefaultsSchema = z.object({
  scale: z.enum(SCALES),
  seed: z.number(),
  reasoning: z.enum(REASONING_LEVELS),
  summaryModel: z.string().optional(),
});

/** For the options that a scenario is not given. */
export type TrialDefaults = z.infer<typeof trialDefaultsSchema>;

/** Where one test's trials run: live, from a fixture or on the simulator. */
export interface Trials {
  generator: ScenarioGenerator;
  defaults: TrialDefaults;
  /** How many trials or questions are worth running at once. */
  concurrency: number;
  /** The simulator is standing in for a live run, to price it, so no call may be left out. */
  estimating?: boolean;
  /** The fixture was recorded before a compactor could store things for the reader. */
  beforeWorkspaces?: boolean;
  /** `name` keys the trial in its fixture. */
  run<T>(name: string, body: (trial: Trial) => Promise<T>, options?: TrialOptions): Promise<T>;
  /** The first fault or fixture miss of any trial, swallowed or not. */
  fault(): ModelError | undefined;
}

export const DEFAULT_SEED = 1;
export const SYSTEM_CLOCK: Clock = { now: Date.now, sleep };

/** Digits, because any twelve are the same number of tokens, and so never move a cut. */
export function freshNonce(): string {
  return String(randomInt(1e11, 1e12));
}

/** A nonce that the same text always gets. */
export function nonceOf(text: string): string {
  return String(1e11 + (createHash("sha256").update(text).digest().readUIntBE(0, 6) % 9e11));
}

export function defaultScale({ profile, evidence }: Pick<Model, "profile" | "evidence">): Scale {
  if (evidence === "simulated") return "full";
  return profile.dialect === "local" ? "small" : "medium";
}

/** Trials on a model that is no test's: nothing is recorded. */
export function unrecordedTrials(model: Model, generator: ScenarioGenerator): Trials {
  return {
    generator,
    defaults: { scale: defaultScale(model), seed: DEFAULT_SEED, reasoning: "low" },
    concurrency: 1,
    run(_name, body, options) {
      if (options?.summaryModel) throw new InputError("summaryModel needs the model of an eval's test context.");
      return body({
        model,
        summaryModel: model,
        clock: SYSTEM_CLOCK,
        nonce: async () => freshNonce(),
        remember: async (_label, produce) => produce(),
        evictCache: async () => false,
      });
    },
    fault: () => undefined,
  };
}
