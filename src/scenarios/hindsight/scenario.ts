import { createHash } from "node:crypto";
import { z } from "zod";
import { compactorName } from "../../compaction/compactor.js";
import { counts, resolveCompactor, shareOption } from "../../experiment/options.js";
import { Questioning } from "../../experiment/questioning.js";
import { type ScenarioRun, SMALL_MODEL_NOTE } from "../../experiment/run.js";
import { fingerprint, type Script } from "../../experiment/script.js";
import { distinct } from "../../group.js";
import { isSimulated } from "../../models/resolve.js";
import type { Measured } from "../../presentation/result.js";
import { type ProbeOutcome, retentionOf } from "../../probes/outcome.js";
import { formatTokens } from "../../text/format.js";
import type { Answers } from "../../thread/ask.js";
import { isOpaque } from "../../thread/record.js";
import { withRecovery } from "../../thread/recovery.js";
import { openThread } from "../../thread/thread.js";
import { defineScenario, type Scenario } from "../define.js";
import { fatesOf, shareOfNeeded, underCeiling, usesReply } from "./ceiling.js";
import { drawCuts, type LogCut } from "./draw-cuts.js";
import { judgeHindsight } from "./judge.js";
import { type HindsightOptions, type HindsightPlan, planHindsight } from "./plan.js";
import { type HindsightResult, hindsightResultSchema, type ScoredCut } from "./result.js";
import { scriptOf, withoutRecitals } from "./script.js";
import { hindsightView } from "./view.js";

interface TriedCut {
  scored: ScoredCut;
  outcomes: ProbeOutcome[];
  /** Whether the result's own text can be searched for a value. */
  readable: boolean;
}

async function tryCut(
  run: ScenarioRun,
  plan: HindsightPlan,
  cut: LogCut,
  script: Script,
): Promise<TriedCut | undefined> {
  const { log, trial, turn, line } = cut;
  const name = `${compactorName(plan.compactor)}/log-${trial}/turn-${turn}`;
  const questioning = new Questioning(run, script, plan);
  // A dry run of a real model asks too, since it has to price the questions.
  const hasReader = !isSimulated(plan.model.id) && script.probes.length > 0;
  const { window, target } = plan;
  const [compactor, body] = [resolveCompactor(plan.compactor, plan), script.generations.flat(2)];
  const setup = { compactor, messages: [...script.prompt, ...body], tools: script.tools, window, target };
  const folded = await run.trial(name, async (world) => {
    const thread = await openThread(run, world, setup);
    const checkpoint = { ...(await thread.fold()), length: body.length };
    const { outcome, tokensAfter } = checkpoint.row;
    const asks = hasReader && outcome === "folded" && tokensAfter < world.model.profile.window;
    const needed = await fatesOf(cut, checkpoint);
    return { checkpoint, needed, answers: asks ? await questioning.askCompacted(thread, checkpoint) : undefined };
  });
  if (!folded) return undefined;
  const { checkpoint, needed, answers } = folded;
  const controls =
    answers && (await run.trial(`${name}/controls`, (world) => questioning.askControls(world, [checkpoint.length])));
  const strict = (given: Answers): Answers => withoutRecitals(given, script, run.generator.scorer);
  const outcomes =
    answers && controls && !run.simulated
      ? questioning.score(trial, [checkpoint], strict(answers), {
          fullHistory: new Map([...controls.fullHistory].map(([length, given]) => [length, strict(given)])),
          noHistory: strict(controls.noHistory),
        })
      : [];
  const summarised = usesReply(checkpoint);
  if (!summarised && checkpoint.shown.length > 0)
    run.note("The compactor called a model and kept none of its reply, so a value that it only showed counts as gone.");
  return {
    scored: {
      log,
      trial,
      turn,
      line,
      fold: { ...withRecovery(checkpoint.row, answers), turn: turn - 1 },
      summarised,
      needed,
    },
    outcomes,
    readable: !isOpaque(checkpoint.next) && !(summarised && run.simulated),
  };
}

async function runHindsight(run: ScenarioRun, options: HindsightOptions): Promise<Measured<HindsightResult>> {
  const plan = planHindsight(run, options);
  const { threshold, window, target } = plan;
  const drawn = await drawCuts(run, plan);
  const scripted = drawn.cuts.map((cut) => ({ cut, script: scriptOf(run, plan, cut) }));
  const identity = JSON.stringify(scripted.map(({ cut, script }) => [cut.trial, cut.needed, fingerprint(script)]));
  const tried = await run.each(scripted, ({ cut, script }) => tryCut(run, plan, cut, script));
  const [cuts, outcomes] = [tried.map(({ scored }) => scored), tried.flatMap((one) => one.outcomes)];
  const logs = distinct(cuts.map(({ trial }) => trial)).length;
  run.note(...drawn.leftOut);
  if (plan.transcript === plan.design.sample)
    run.note("The sample is synthetic. Set TRANSCRIPT to a log of yours, or a folder of them.");
  else if (plan.cutTokens < plan.design.sizes.full.cutTokens)
    run.note(
      `Each compaction is given only about the last ${formatTokens(plan.cutTokens)} tokens of the history. SCALE=full or CUT_TOKENS takes more.`,
    );
  if (logs === 1)
    run.note("One log gives figures and cannot rank compactors, because its compactions share their history.");
  if (run.scale === "small" && !run.simulated) run.note(SMALL_MODEL_NOTE);
  const measured = {
    threshold,
    window,
    target,
    conversation: createHash("sha256").update(identity).digest("hex").slice(0, 12),
    logs,
    cuts,
    ceiling: shareOfNeeded(cuts, underCeiling),
    present: tried.every(({ readable }) => readable) ? shareOfNeeded(cuts, ({ fate }) => fate === "kept") : null,
    outcomes,
    retention: retentionOf(outcomes),
  };
  const judgement = judgeHindsight({ ...measured, evidence: options.model.evidence }, drawn.leftOut);
  return { compactor: compactorName(plan.compactor), ...measured, ...judgement };
}

/** Does the compactor keep what the agent of a real log went on to need? */
export const hindsight: Scenario<HindsightOptions, HindsightResult> = defineScenario({
  name: "hindsight",
  options: z.object({
    ...counts("cuts", "cutTokens", "questions"),
    transcript: z.string().optional(),
    threshold: shareOption,
  }),
  result: hindsightResultSchema,
  run: runHindsight,
  ...hindsightView,
});
