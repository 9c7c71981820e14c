import type { ScenarioGenerator } from "./generator.js";
import { v1 } from "./v1/generator.js";
import { v2 } from "./v2/generator.js";

/** New recordings, live runs and the simulator use this one. */
export const NEWEST_GENERATOR: ScenarioGenerator = v2;

/** A replay uses the one that its fixture names. */
export function generatorOf(version: number): ScenarioGenerator | undefined {
  return [v1, v2].find((generator) => generator.version === version);
}
