import type { ScenarioGenerator } from "../generators/generator.js";
import { generatorOf, NEWEST_GENERATOR, UNNAMED_GENERATOR } from "../generators/generators.js";
import { isSimulated } from "../models/resolve.js";
import type { Case } from "./cases.js";
import type { Worker } from "./worker.js";

/** For a case that is no replay. A dry run has the real model's id, so it gets the generator of the live run. */
export function generatorFor(worker: Worker, { model }: Case): ScenarioGenerator {
  return generatorOf(worker.generator) ?? (isSimulated(model) ? UNNAMED_GENERATOR : NEWEST_GENERATOR);
}

/** What to add to a failure that an upgrade may have caused, by changing a generator that nothing names. */
export function generatorAdvice(worker: Worker, failed: Case): string {
  if (failed.kind === "replay" || worker.generator) return "";
  const { version } = generatorFor(worker, failed);
  return `\n\nNo generator is set, so this test ran on generator ${version}, which decides its conversations and default sizes. If it passed before you upgraded foldcheck, set the one that it was written for, such as foldcheck({ generator: ${version - 1} }) in the Vitest configuration, or GENERATOR=${version - 1}. foldcheck's docs/upgrading.md lists them.`;
}
