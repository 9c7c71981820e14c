import type { ScenarioGenerator } from "./generator.js";
import { v1 } from "./v1/generator.js";

/** New recordings, live runs and the simulator use this one. */
export const NEWEST_GENERATOR: ScenarioGenerator = v1;

/** A replay uses the one that its fixture names. */
export function generatorOf(version: number): ScenarioGenerator | undefined {
  return [v1].find((generator) => generator.version === version);
}
