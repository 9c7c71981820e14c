import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../errors.js";
import type { Clock, Model } from "./model.js";
import type { ReasoningLevel } from "./profile.js";

export const SCALES = ["small", "medium", "full"] as const;
export type Scale = (typeof SCALES)[number];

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
}

export interface TrialOptions {
  /** A model id. */
  summaryModel?: string;
  /** Lowers the window that the simulator enforces. */
  window?: number;
}

/** Where a model's trials run: live, from a fixture or on the simulator. */
export interface Lab {
  /** For the options that a scenario is not given. */
  defaults: { scale: Scale; seed: number; reasoning: ReasoningLevel; summaryModel?: string };
  /** How many trials or questions are worth running at once. */
  concurrency: number;
  /** The simulator is standing in for a live run, to price it, so no call may be left out. */
  estimating?: boolean;
  /** `name` keys the trial in its fixture. */
  trial<T>(name: string, body: (trial: Trial) => Promise<T>, options?: TrialOptions): Promise<T>;
  progress(text: string): void;
  /** Told before the text of a user's own transcript is sent, so that a recording can warn. */
  usesPrivateText?(name: string): void;
  /** Gets each result, so that it is reported whatever the test goes on to do. */
  finished(result: object): void;
}

/** A model as an eval's test context gives it. */
export interface LabModel extends Model {
  /** @internal */
  readonly lab?: Lab;
}

export const DEFAULT_SEED = 1;
export const SYSTEM_CLOCK: Clock = { now: Date.now, sleep };

/** Digits, because any twelve are the same number of tokens, and so never move a cut. */
export function freshNonce(): string {
  return String(randomInt(1e11, 1e12));
}

export function defaultScale({ profile, evidence }: Pick<Model, "profile" | "evidence">): Scale {
  if (evidence === "simulated") return "full";
  return profile.dialect === "local" ? "small" : "medium";
}

/** The model's own lab, or for a bare model, one that records nothing. */
export function labOf(model: LabModel): Lab {
  return (
    model.lab ?? {
      defaults: { scale: defaultScale(model), seed: DEFAULT_SEED, reasoning: "low" },
      concurrency: 1,
      trial(_name, body, options) {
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
      progress() {},
      finished() {},
    }
  );
}
