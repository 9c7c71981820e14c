import type { LabModel } from "../models/lab.js";
import type { ProfileOverrides } from "../models/profile.js";
import { resolveProfile } from "../models/resolve.js";
import { simulatedModel } from "../simulator/model.js";
import { simulatedSource } from "../trials/simulated-source.js";

/** A simulated model as an eval's test gets it: with a virtual clock and an empty cache for each trial. */
export function simulated(id: string, overrides: ProfileOverrides = {}): LabModel {
  const { provider, name } = resolveProfile(id);
  const config = { models: { [`${provider}/${name}`]: overrides } };
  const source = simulatedSource({ id, config, defaults: { scale: "medium", seed: 1, reasoning: "low" } });
  return { ...simulatedModel(id, { config }).model, lab: { ...source, progress() {}, finished() {} } };
}
