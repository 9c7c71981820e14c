import { z } from "zod";
import { type BuiltInName, DEFAULT_NAMES, worksOn } from "../../compaction/built-in.js";
import type { Compactor } from "../../compaction/compactor.js";
import { compactorName } from "../../compaction/compactor.js";
import { tookEffect } from "../../compaction/fold.js";
import { countText, countTokens } from "../../conversation/tokens.js";
import { InputError } from "../../errors.js";
import { counts, resolveCompactor, type ScenarioOptions, withDefaults } from "../../experiment/options.js";
import { Questioning, type QuestionOptions } from "../../experiment/questioning.js";
import { type ScenarioRun, SMALL_MODEL_NOTE } from "../../experiment/run.js";
import {
  type ConversationOptions,
  fingerprint,
  loadLog,
  type ScriptLog,
  writeScript,
} from "../../experiment/script.js";
import { describeFold, describeShortfall, fellShort } from "../../presentation/judge-folds.js";
import type { Measured } from "../../presentation/result.js";
import { retentionOf } from "../../probes/outcome.js";
import { heldToWindow } from "../../thread/fold-row.js";
import { withRecovery } from "../../thread/recovery.js";
import { openThread } from "../../thread/thread.js";
import type { Judgement } from "../../verdict.js";
import { defineScenario, type Scenario } from "../define.js";
import { type StrategiesResult, type StrategyRow, strategiesResultSchema } from "./result.js";
import { strategiesView } from "./view.js";

export interface StrategiesOptions extends ScenarioOptions, ConversationOptions, QuestionOptions {
  /** The rows of the table. Default every built-in one that the model can run, but for those that store things. `compactor` adds a row. */
  compactors?: readonly (Compactor | BuiltInName)[];
}

/** Probes are planted in three generations, which here are the thirds of the transcript. */
const THIRDS = { gens: 3, rounds: 0 };

function chosenCompactors({ compactors, compactor, model }: StrategiesOptions): (Compactor | BuiltInName)[] {
  const listed = compactors ?? DEFAULT_NAMES.filter((name) => worksOn(name, model.profile));
  const all = [...new Set([...(compactor ? [compactor] : []), ...listed])];
  const names = all.map(compactorName);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new InputError(`Two compactors are named "${repeated}". Tell them apart with named().`);
  return all;
}

/** A target that nobody asked for is only a guess, so missing it is said and fails nothing. */
function judgeTargets(rows: readonly StrategyRow[], asked: boolean): Judgement {
  const reason = `All ${rows.length} strategies that fit the window shrank the context and left a valid request.`;
  const missed = rows.filter(({ fold }) => fellShort(fold));
  const lines = missed.map(({ strategy, fold }) => `\n- ${strategy} missed its target: it ${describeShortfall(fold)}.`);
  return { verdict: asked && missed.length > 0 ? "fail" : "pass", reason: reason + lines.join("") };
}

function judge(rows: readonly StrategyRow[], window: number, { target }: StrategiesOptions): Judgement {
  // One that reads the transcript in a single call cannot be blamed for a transcript that is over the window.
  const fitting = rows.filter(
    ({ fold }) =>
      fold.outcome !== "overflow" ||
      fold.largestCall < fold.tokensBefore / 2 ||
      fold.largestCall + fold.largestCallBudget <= window,
  );
  const bad = fitting.filter(({ fold }) => fold.outcome !== "folded" || fold.droppedPrompt);
  if (fitting.length === 0)
    return { verdict: "inconclusive", reason: `No strategy fits the window of ${window} tokens.` };
  if (bad.length === 0) return judgeTargets(fitting, target !== undefined);
  return {
    verdict: bad.every(({ fold }) => fold.outcome === "declined") ? "inconclusive" : "fail",
    reason: `${bad.length} of ${fitting.length} strategies did not compact the transcript:${bad.map(({ strategy, fold }) => `\n- ${strategy} ${describeFold(fold)}`).join("")}`,
  };
}

async function runStrategies(run: ScenarioRun, options: StrategiesOptions): Promise<Measured<StrategiesResult>> {
  const plan = { ...run.sizes.strategies, ...withDefaults(options, run.sizes.strategies), ...THIRDS };
  const log = (await loadLog(run, plan)) as ScriptLog;
  const script = writeScript(plan, { generator: run.generator, seed: run.seed, trial: 1, log });
  const { tools, tokenScale } = script;
  const { length } = script.generations.flat(2);
  const messages = [...script.prompt, ...script.generations.flat(2)];
  const tokens = Math.round(countTokens(messages) * tokenScale);
  const { window = options.model.profile.window, target = Math.floor(Math.min(window, tokens) / 2) } = options;
  const builtIn = { ...plan, sliceTokens: Math.floor(Math.min(plan.sliceTokens, window / 4) / tokenScale) };
  const compactors = chosenCompactors(options).map(
    (compactor) => [compactorName(compactor), resolveCompactor(compactor, builtIn)] as const,
  );
  const questioning = new Questioning(run, script, options);
  const asks = !run.simulated || run.host.trials.estimating;

  const folds = await run.each(compactors, ([strategy, compactor]) =>
    run.trial(
      strategy,
      async (trial) => {
        const thread = await openThread(run, trial, { compactor, messages, tools, window, target, tokenScale });
        const checkpoint = { ...(await thread.fold()), length };
        const askable = asks && tookEffect(checkpoint) && checkpoint.row.tokensAfter < trial.model.profile.window;
        return {
          strategy,
          checkpoint,
          answers: askable ? await questioning.askCompacted(thread, checkpoint) : undefined,
        };
      },
      { window: Math.floor(window / tokenScale), tokenScale },
    ),
  );
  const controls = asks
    ? await run.trial("controls", (trial) => questioning.askControls(trial, [length]), { tokenScale })
    : undefined;

  const rows = folds.map(({ strategy, checkpoint, answers }): StrategyRow => {
    const { row, warming } = checkpoint;
    const outcomes =
      answers && controls && !run.simulated ? questioning.score(1, [checkpoint], answers, controls) : undefined;
    return {
      strategy,
      fold: heldToWindow(withRecovery(row, answers), window),
      summaryTokens: Math.round(countText(row.summary) * tokenScale),
      warming,
      retention: outcomes ? retentionOf(outcomes) : null,
      outcomes: outcomes ?? [],
    };
  });
  if (!run.simulated)
    run.note("One trial cannot rank the strategies by the facts that they keep. The probe-survival scenario can.");
  if (!run.simulated && run.scale === "small") run.note(SMALL_MODEL_NOTE);
  const transcript = { name: log.name, sample: log.sample, messages: length, tokens, tokenScale, repairs: log.repairs };
  const compactor = options.compactor ? compactorName(options.compactor) : "all";
  return {
    compactor,
    window,
    target,
    conversation: fingerprint(script),
    transcript,
    strategies: rows,
    ...judge(rows, window, options),
  };
}

/** Which way of summarising is best for this transcript? */
export const strategies: Scenario<StrategiesOptions, StrategiesResult> = defineScenario({
  name: "strategies",
  options: z.object(counts("resultBytes", "probesPerClass")),
  result: strategiesResultSchema,
  run: runStrategies,
  ...strategiesView,
});
