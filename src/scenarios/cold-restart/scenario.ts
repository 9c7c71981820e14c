import { join } from "node:path";
import { z } from "zod";
import { compactorName } from "../../compaction/compactor.js";
import { counts, resolveCompactor, type ScenarioOptions, shareOption, withDefaults } from "../../experiment/options.js";
import type { ScenarioRun } from "../../experiment/run.js";
import { slug } from "../../files.js";
import type { Measured } from "../../presentation/result.js";
import { waitForCache } from "../../thread/turn.js";
import type { Trial } from "../../trials/trials.js";
import { inconclusive } from "../../verdict.js";
import { defineScenario, type Scenario } from "../define.js";
import { type ArmSetup, type ResumedArm, repeatSeed, resumeArm, seedArm } from "./arms.js";
import { coldFigures, isWarm, judgeCold, type Pair, warmFigures } from "./judge.js";
import { type ColdRestartResult, coldRestartResultSchema } from "./result.js";
import { loadSeed, type Seed, saveResume, saveSeed } from "./state.js";
import { coldRestartView } from "./view.js";

export interface ColdRestartOptions extends ScenarioOptions {
  rounds?: number;
  resultBytes?: number;
  answerTokens?: number;
  /** The least cut in miss tokens that passes. Default 0.5. */
  threshold?: number;
  /** Run one phase only, so that hours or days can pass between them. */
  phase?: "seed" | "resume";
  /** Run both phases, this long apart. */
  idleMs?: number;
  /** Run both phases, the model's cache lifetime apart. A model whose cache lasts an hour or more is sent nothing. */
  untilCold?: boolean;
  /** Where the phases meet. Default `.foldcheck`. */
  stateDir?: string;
}

const DEFAULT_WINDOW = 128_000;
const COUNTDOWN_MS = 30_000;
/** Lifetimes are documented as minimums, so a little is added. */
const MARGIN_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

async function idle({ run, trial }: ArmSetup, ms: number): Promise<void> {
  const step = trial.model.evidence === "live" ? COUNTDOWN_MS : ms;
  for (let left = ms; left > 0; left -= step) {
    run.host.progress(`idle: ${Math.ceil(left / 1000)} s to go`);
    await trial.clock.sleep(Math.min(left, step));
  }
}

async function resumeCold(setup: ArmSetup, seed: Seed): Promise<Pair> {
  const resume = async (side: "pruned" | "control"): Promise<ResumedArm> => {
    if (await setup.trial.evictCache()) setup.run.note("The local server was made cold by evicting its cache.");
    return resumeArm({ ...setup, reasoning: seed.reasoning }, seed[side], side === "pruned");
  };
  return { pruned: await resume("pruned"), control: await resume("control") };
}

async function resumeWarm(setup: ArmSetup): Promise<Pair> {
  const backToBack = async (compact: boolean): Promise<ResumedArm> => {
    const seeded = await seedArm(setup);
    await waitForCache(setup.trial);
    return resumeArm(setup, seeded, compact);
  };
  return { pruned: await backToBack(true), control: await backToBack(false) };
}

async function runColdRestart(run: ScenarioRun, options: ColdRestartOptions): Promise<Measured<ColdRestartResult>> {
  const { model, phase, untilCold } = options;
  const { profile } = model;
  const plan = withDefaults(options, {
    ...run.sizes.coldRestart,
    compactor: "prune" as const,
    window: Math.min(DEFAULT_WINDOW, profile.window),
    answerTokens: run.sizes.answerTokens,
    threshold: 0.5,
    stateDir: ".foldcheck",
  });
  const { threshold } = plan;
  const name = compactorName(plan.compactor);
  const folder = join(plan.stateDir, "cold-restart", slug(model.id), slug(name));
  const setupFor = (trial: Trial): ArmSetup => ({
    run,
    trial,
    reasoning: run.reasoning,
    compactor: resolveCompactor(plan.compactor, plan),
    plan,
  });
  const lifetimeMs = profile.dialect === "local" ? 0 : profile.cacheLifetimeSeconds * 1000 + MARGIN_MS;
  const idleMs = options.idleMs ?? (untilCold ? lifetimeMs : undefined);
  const paid = !run.simulated || run.host.trials.estimating === true;
  if (paid && options.idleMs === undefined && untilCold && !phase && lifetimeMs > LONGEST_WAIT_MS) {
    const reason = `The cache of ${model.id} lasts too long to wait for, so nothing was sent. Use PHASE=seed, and PHASE=resume later.`;
    return { compactor: name, threshold, cold: null, warm: null, verdict: "inconclusive", reason };
  }
  const seedsOnly = phase === "seed" || (phase === undefined && idleMs === undefined && paid);
  const usesFolder = !run.simulated || (phase !== undefined && !run.host.trials.estimating);

  async function seedOrLoad(setup: ArmSetup): Promise<Seed> {
    const { trial } = setup;
    if (phase === "resume" && usesFolder) {
      const seed = await trial.remember("seed", () => loadSeed(folder));
      if (!run.simulated) return seed;
      const again = { ...setup, reasoning: seed.reasoning };
      return { ...seed, pruned: await repeatSeed(again, seed.pruned), control: await repeatSeed(again, seed.control) };
    }
    const seed = { reasoning: run.reasoning, pruned: await seedArm(setup), control: await seedArm(setup) };
    if (usesFolder) await trial.remember("seed saved", () => saveSeed(folder, seed));
    return seed;
  }

  const cold = await run.trial(`${name}/cold`, async (trial) => {
    const setup = setupFor(trial);
    const seed = await seedOrLoad(setup);
    if (seedsOnly) return { seededAt: run.simulated ? Date.now() - lifetimeMs : seed.control.lastRequestAt };
    await idle(setup, idleMs ?? (run.simulated ? lifetimeMs : 0));
    const pair = await resumeCold(setup, seed);
    const [requestedAt, resumes] = [
      { pruned: pair.pruned.requestedAt, control: pair.control.requestedAt },
      { pruned: pair.pruned.resume, control: pair.control.resume },
    ];
    if (usesFolder) await trial.remember("resume saved", () => saveResume(folder, requestedAt, resumes));
    return pair;
  });

  if (cold && "seededAt" in cold) {
    const resumeAfter = new Date(cold.seededAt + lifetimeMs).toISOString();
    const command = `${run.simulated ? "" : "LIVE=1 "}PHASE=resume MODELS=${model.id} STATE_DIR=${JSON.stringify(plan.stateDir)} npx vitest run cold-restart`;
    const seeded = inconclusive(`Seeded. From ${resumeAfter}, resume with: ${command}`);
    return { compactor: name, threshold, resumeAfter, cold: null, warm: null, ...seeded };
  }
  const warm = await run.trial(`${name}/warm`, (trial) => resumeWarm(setupFor(trial)));
  if (warm && !isWarm(warm.control.resume))
    run.note(
      "Even without pruning, the warm restart did not read the cache, so it is unknown when pruning pays for itself.",
    );
  return {
    compactor: name,
    threshold,
    cold: cold ? coldFigures(cold) : null,
    warm: warm ? warmFigures(warm, profile.prices) : null,
    ...(cold ? judgeCold(cold, threshold) : { verdict: "error", reason: "The cold restart did not finish." }),
  };
}

/** Does pruning make a cold resume cheaper, and what does it cost on a warm one? */
export const coldRestart: Scenario<ColdRestartOptions, ColdRestartResult> = defineScenario({
  name: "cold-restart",
  options: z.object({
    ...counts("rounds", "resultBytes"),
    threshold: shareOption,
    phase: z.enum(["seed", "resume"]).optional(),
  }),
  variables: ["phase", "idleMs", "untilCold", "stateDir", "answerTokens"],
  result: coldRestartResultSchema,
  run: runColdRestart,
  isUnfinished: ({ resumeAfter }) => resumeAfter !== undefined,
  ...coldRestartView,
});
