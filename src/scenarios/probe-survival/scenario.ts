import { compactorName } from "../../compaction/compactor.js";
import { tookEffect } from "../../compaction/fold.js";
import { InputError } from "../../errors.js";
import { grow } from "../../experiment/growth.js";
import {
  type GrowthOptions,
  type GrowthPlan,
  growthOptionsSchema,
  planGrowth,
  warnOfSizes,
} from "../../experiment/growth-plan.js";
import { shareOption } from "../../experiment/options.js";
import { type Checkpoint, Questioning, type QuestionOptions } from "../../experiment/questioning.js";
import { type ScenarioRun, SMALL_MODEL_NOTE, upTo } from "../../experiment/run.js";
import { fingerprint, loadLog, type Script, writeScript } from "../../experiment/script.js";
import { distinct } from "../../group.js";
import type { Arm, Measured } from "../../presentation/result.js";
import {
  atLastFold,
  inRetention,
  inventionOf,
  isScored,
  type ProbeOutcome,
  retentionOf,
} from "../../probes/outcome.js";
import { fewestTrials } from "../../stats/margin.js";
import { plural } from "../../text/format.js";
import type { Answers } from "../../thread/ask.js";
import type { ConversationBill } from "../../thread/bill.js";
import type { FoldRow } from "../../thread/fold-row.js";
import { billWithRecovery, withRecovery } from "../../thread/recovery.js";
import type { Thread } from "../../thread/thread.js";
import { defineScenario, type Scenario } from "../define.js";
import { judgeSurvival } from "./judge.js";
import { type ProbeSurvivalResult, probeSurvivalResultSchema, type SurvivalArm } from "./result.js";
import { probeSurvivalView } from "./view.js";

export interface ProbeSurvivalOptions extends GrowthOptions, QuestionOptions {
  trials?: number;
  /** The folds to ask after. The last one always counts. */
  reportAt?: readonly number[] | "all";
  /** The least retention that passes. Default 0.8. */
  threshold?: number;
}

interface ArmTrial {
  arm: Arm;
  trial: number;
  folds: FoldRow[];
  bill: ConversationBill;
  outcomes: ProbeOutcome[];
}

/** The arms run first, since only they know at which lengths of the transcript the controls are needed. */
async function runTrial(
  run: ScenarioRun,
  plan: GrowthPlan & ProbeSurvivalOptions,
  script: Script,
  trial: number,
): Promise<ArmTrial[]> {
  const { reportAt = run.sizes.survival.reportAt } = plan;
  const name = `${compactorName(plan.compactor)}/trial-${trial}`;
  const questioning = new Questioning(run, script, plan);
  const { tokenScale } = script;
  const arms: { arm: Arm; checkpoints: Checkpoint[]; bill: ConversationBill; asked: Map<Checkpoint, Answers> }[] = [];
  for (const arm of plan.arms) {
    const done = await run.trial(
      `${name}/${arm}`,
      async (world) => {
        const checkpoints: Checkpoint[] = [];
        const asked = new Map<Checkpoint, Answers>();
        const isReported = ({ row }: Checkpoint): boolean => reportAt === "all" || reportAt.includes(row.fold);
        async function ask(checkpoint: Checkpoint, thread: Thread): Promise<void> {
          if (!asked.has(checkpoint) && checkpoint.row.tokensAfter < world.model.profile.window)
            asked.set(checkpoint, await questioning.askCompacted(thread, checkpoint));
        }
        async function reached(checkpoint: Checkpoint, growing: Thread): Promise<void> {
          checkpoints.push(checkpoint);
          // A later fold may change what is stored, so these questions cannot wait.
          if (checkpoint.fetchTools.length > 0 && tookEffect(checkpoint) && isReported(checkpoint))
            await ask(checkpoint, growing);
        }
        async function finished(grown: Thread): Promise<void> {
          // Failed attempts of a compactor that triggers itself share the next fold's number.
          for (const checkpoint of new Map(checkpoints.map((one) => [one.row.fold, one])).values())
            if (isReported(checkpoint) || checkpoint === checkpoints.at(-1)) await ask(checkpoint, grown);
        }
        const thread = await grow(run, world, { plan, script, arm }, reached, finished);
        for (const [checkpoint, answers] of asked) checkpoint.row = withRecovery(checkpoint.row, answers);
        return { arm, checkpoints, bill: billWithRecovery(thread.bill, checkpoints.at(-1)?.row), asked };
      },
      { tokenScale },
    );
    if (done) arms.push(done);
  }
  const lengths = arms.flatMap(({ asked }) => [...asked.keys()].map(({ length }) => length));
  const controls = await run.trial(`${name}/controls`, (world) => questioning.askControls(world, lengths), {
    tokenScale,
  });
  return arms.map(({ arm, checkpoints, bill, asked }) => ({
    arm,
    trial,
    folds: checkpoints.map(({ row }) => row),
    bill,
    outcomes: [...asked].flatMap(([checkpoint, answers]) => {
      const folds = checkpoints.slice(0, checkpoints.indexOf(checkpoint) + 1);
      return controls && !run.simulated ? questioning.score(trial, folds, answers, controls) : [];
    }),
  }));
}

export function summariseArm(arm: Arm, trials: readonly ArmTrial[]): SurvivalArm {
  const outcomes = trials.flatMap((trial) => trial.outcomes);
  const last = atLastFold(outcomes);
  return {
    arm,
    trials: trials.map(({ trial, folds, bill }) => ({ trial, folds, bill })),
    outcomes,
    retention: retentionOf(last),
    tail: retentionOf(last, "tail"),
    invention: inventionOf(last),
    excluded: last.filter((outcome) => inRetention(outcome) && !isScored(outcome)).length,
    unanswered: outcomes.filter(({ status }) => status === "unanswered").length,
  };
}

async function runProbeSurvival(
  run: ScenarioRun,
  options: ProbeSurvivalOptions,
): Promise<Measured<ProbeSurvivalResult>> {
  const plan = { ...options, ...planGrowth(run, options) };
  const { window, target, threshold = 0.8, trials = run.sizes.survival.trials } = plan;
  const log = await loadLog(run, plan);
  const scriptOf = (trial: number): Script =>
    writeScript(plan, { generator: run.generator, seed: run.seed, trial, log });
  const first = scriptOf(1);
  const classes = distinct(first.probes.map((probe) => probe.class));
  if (classes.length === 0)
    throw new InputError("There is no fact to ask about. Name a class in CLASSES, or give PROBES.");
  warnOfSizes(run, plan, first);
  if (trials < fewestTrials())
    run.warn(
      `With ${plural(trials, "trial")}, compare and toBeNoWorseThan can never give a verdict on facts. They need TRIALS=${fewestTrials()} or more.`,
    );
  const done = (await run.each(upTo(trials), (trial) => runTrial(run, plan, scriptOf(trial), trial))).flat();
  const arms = plan.arms.map((arm) =>
    summariseArm(
      arm,
      done.filter((trial) => trial.arm === arm),
    ),
  );
  if (run.scale === "small" && !run.simulated) run.note(SMALL_MODEL_NOTE);
  const judgement = judgeSurvival(
    { arms, evidence: options.model.evidence },
    threshold,
    options.classes?.length ? options.classes : undefined,
  );
  const conversation = fingerprint(first);
  return {
    compactor: compactorName(plan.compactor),
    threshold,
    window,
    target,
    conversation,
    classes,
    arms,
    ...judgement,
  };
}

/** Which planted facts survive N folds? */
export const probeSurvival: Scenario<ProbeSurvivalOptions, ProbeSurvivalResult> = defineScenario({
  name: "probe-survival",
  options: growthOptionsSchema.extend({ threshold: shareOption }),
  result: probeSurvivalResultSchema,
  run: runProbeSurvival,
  ...probeSurvivalView,
});
