import type { ScenarioGenerator } from "./generator.js";
import { v1 } from "./v1/generator.js";
import { v2 } from "./v2/generator.js";
import { v3 } from "./v3/generator.js";

/** Live runs and new recordings use this one, unless another is set. */
export const NEWEST_GENERATOR: ScenarioGenerator = v3;

/** What has neither a fixture nor a setting to name its generator stays on this one for good. */
export const UNNAMED_GENERATOR: ScenarioGenerator = v2;

const GENERATORS = [v1, v2, v3];
export const GENERATOR_VERSIONS = GENERATORS.map(({ version }) => version);

export function generatorOf(version: number | undefined): ScenarioGenerator | undefined {
  return GENERATORS.find((generator) => generator.version === version);
}
