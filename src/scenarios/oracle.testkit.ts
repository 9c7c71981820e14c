import { fullTextOf } from "../conversation/message.js";
import { upTo } from "../experiment/run.js";
import { type ScriptLog, type ScriptPlan, writeScript } from "../experiment/script.js";
import type { ScenarioGenerator } from "../generators/generator.js";
import { v1 } from "../generators/v1/generator.js";
import type { ModelRequest } from "../models/model.js";

export const SMALL_PLAN: ScriptPlan = { gens: 4, rounds: 2, resultBytes: 1100, probesPerClass: 1 };

/**
 * A scripted mind that knows every probe. It answers a question if the value is in the request, and to any other
 * request it lists the values that it is shown, except those that `forgets` picks.
 */
export function oracle(
  options: {
    plan?: ScriptPlan;
    trials?: number;
    log?: ScriptLog;
    generator?: ScenarioGenerator;
    forgets?: (probeClass: string) => boolean;
  } = {},
): (request: ModelRequest) => string {
  const { plan = SMALL_PLAN, trials = 6, log, generator = v1, forgets } = options;
  const probes = upTo(trials).flatMap((trial) => writeScript(plan, { generator, seed: 1, trial, log }).probes);
  return ({ messages }) => {
    const text = messages.map(fullTextOf).join("\n");
    const shown = probes.filter(({ accept }) => accept.some((value) => text.includes(value)));
    const asked = probes.filter(({ question }) => text.endsWith(question));
    if (asked.length > 0) return asked.find((probe) => shown.includes(probe))?.accept[0] ?? "UNKNOWN";
    return `## Summary\nValues: ${shown
      .filter((probe) => !forgets?.(probe.class))
      .flatMap(({ accept }) => accept)
      .join(" ")}`;
  };
}
