import { createHash } from "node:crypto";
import { compactorName } from "../../compaction/compactor.js";
import { tookEffect } from "../../compaction/fold.js";
import { render } from "../../compaction/slices.js";
import { assistant, type Message, system, user } from "../../conversation/message.js";
import { type ScenarioRun, SMALL_MODEL_NOTE, upTo } from "../../experiment/run.js";
import { distinct } from "../../group.js";
import { isSimulated } from "../../models/resolve.js";
import type { Measured } from "../../presentation/result.js";
import { type Answer, type ProbeOutcome, retentionOf, statusOf } from "../../probes/outcome.js";
import { fewestTrials } from "../../stats/margin.js";
import { plural } from "../../text/format.js";
import type { FoldRow } from "../../thread/fold-row.js";
import { maskNonce, withNonce } from "../../thread/nonce.js";
import { billWithRecovery, withRecovery } from "../../thread/recovery.js";
import { openThread } from "../../thread/thread.js";
import { nonceOf, type Trial } from "../../trials/trials.js";
import { defineScenario, type Scenario } from "../define.js";
import { judgeSurvival } from "../probe-survival/judge.js";
import { attemptTask } from "./attempt.js";
import {
  type ContinuationOptions,
  type ContinuationPlan,
  classOf,
  continuationOptionsSchema,
  planContinuation,
} from "./plan.js";
import { type ContinuationResult, continuationResultSchema, type TaskConversation } from "./result.js";
import { type TaskScript, writeTask } from "./script.js";
import { armOf, continuationView } from "./view.js";

type Controls = { control: Answer; noHistory: Answer };
type Folded = { conversation: TaskConversation; compacted: Answer };

function fingerprint(scripts: readonly TaskScript[]): string {
  const shown = scripts.map(({ generations, request, tools }) => [generations, request, tools]);
  return createHash("sha256").update(JSON.stringify(shown)).digest("hex").slice(0, 12);
}

async function tryFolded(run: ScenarioRun, plan: ContinuationPlan, script: TaskScript, world: Trial): Promise<Folded> {
  const { compactor, window, target, design } = plan;
  const setup = { compactor, window, target, messages: [system(design.agentRole)], tools: script.tools };
  const thread = await openThread(run, world, setup);
  const rows: FoldRow[] = [];
  for (const [index, messages] of script.generations.entries()) {
    thread.generation = index + 1;
    thread.append(messages);
    rows.push((await thread.fold()).row);
  }
  const { next: context, fetchTools } = thread;
  const answer = await attemptTask(run, plan, script, { model: world.model, context, fetchTools });
  // The bill takes one stock turn in place of the agent's steps, so that giving up early is no saving.
  thread.append([user(script.request), assistant(design.reply)]);
  const folds = rows.map((row) => (row === rows.at(-1) ? withRecovery(row, new Map([["", answer]])) : row));
  const bill = billWithRecovery(thread.bill, folds.at(-1));
  return {
    conversation: { task: script.task.name, trial: script.trial, folds, bill },
    compacted: { ...answer, text: maskNonce(answer.text, thread.nonce) },
  };
}

/** The shorter context goes first, so that a server with one cache slot reads their common opening once. */
async function tryControls(
  run: ScenarioRun,
  plan: ContinuationPlan,
  script: TaskScript,
  world: Trial,
): Promise<Controls> {
  const nonce = nonceOf(fingerprint([script]));
  const opening = withNonce([system(plan.design.agentRole)], nonce);
  const attempt = (history: Message[]): Promise<Answer> =>
    attemptTask(run, plan, script, {
      model: world.model,
      context: { messages: [...opening, ...history], tools: script.tools, options: run.requestOptions(nonce) },
    });
  return { noHistory: await attempt([]), control: await attempt(script.generations.flat()) };
}

function outcomeOf(
  script: TaskScript,
  { conversation: { folds }, compacted }: Folded,
  controls: Controls,
): ProbeOutcome {
  const { task, trial, history, request, wanted } = script;
  const answers = { accept: [wanted], compacted, ...controls };
  const harm = task.harms[compacted.ending ?? ""];
  const effective = folds.filter(tookEffect);
  return {
    trial,
    fold: folds.length,
    probe: task.name,
    class: classOf(task),
    planted: [render(history).trimEnd()],
    question: request,
    age: effective.length,
    // A task is scored on the whole context, so one whose history still stands in the tail counts too.
    place: "folded",
    ...answers,
    status: statusOf(answers),
    task: { summary: effective.at(-1)?.summary ?? "", ...(harm && { harm }) },
  };
}

async function runContinuation(run: ScenarioRun, options: ContinuationOptions): Promise<Measured<ContinuationResult>> {
  const plan = planContinuation(run, options);
  const { tasks, trials, threshold, window, target } = plan;
  const compactor = compactorName(plan.compactor);
  const scripts = upTo(trials).flatMap((trial) => tasks.map((task) => writeTask(run, plan, task, trial)));
  // A faulty task is refused before anything is paid for.
  for (const script of scripts) script.start();
  if (trials < fewestTrials() && !isSimulated(options.model.id))
    run.warn(
      `With ${plural(trials, "trial")}, compare and toBeNoWorseThan can never give a verdict on tasks. They need TRIALS=${fewestTrials()} or more.`,
    );
  const tried = await run.each(scripts, async (script) => {
    const name = `${compactor}/trial-${script.trial}/${script.task.name}`;
    const folded = await run.trial(name, (world) => tryFolded(run, plan, script, world));
    const controls = await run.trial(`${name}/controls`, (world) => tryControls(run, plan, script, world));
    return folded && { ...folded, outcomes: controls && !run.simulated ? [outcomeOf(script, folded, controls)] : [] };
  });
  if (run.scale === "small" && !run.simulated) run.note(SMALL_MODEL_NOTE);
  const measured = {
    conversations: tried.map(({ conversation }) => conversation),
    outcomes: tried.flatMap(({ outcomes }) => outcomes),
  };
  return {
    ...{ compactor, threshold, window, target },
    conversation: fingerprint(scripts.slice(0, tasks.length)),
    classes: distinct(tasks.map(classOf)),
    ...measured,
    finished: retentionOf(measured.outcomes),
    ...judgeSurvival({ arms: [armOf(measured)], evidence: options.model.evidence }, threshold),
  };
}

/** Can the agent carry on with its work after a fold? */
export const continuation: Scenario<ContinuationOptions, ContinuationResult> = defineScenario({
  name: "continuation",
  options: continuationOptionsSchema,
  variables: ["trials", "gens", "window", "classes", "answerTokens", "sliceTokens", "cacheMarkers"],
  result: continuationResultSchema,
  run: runContinuation,
  ...continuationView,
});
