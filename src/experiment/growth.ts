import type { Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { sumKnown } from "../models/prices.js";
import { addSpend, type Spend } from "../models/spend.js";
import type { Arm } from "../presentation/result.js";
import { keptFrom } from "../subjects/agent/folds.js";
import { agentOf } from "../subjects/agent/subject.js";
import { turnsOf } from "../thread/agent-script.js";
import { playAgent } from "../thread/agent-thread.js";
import type { FoldRow } from "../thread/fold-row.js";
import { openThread, type Thread, type ThreadFold } from "../thread/thread.js";
import type { Trial } from "../trials/trials.js";
import { compactorFor, type GrowthPlan, turnWindow } from "./growth-plan.js";
import type { Checkpoint } from "./questioning.js";
import type { ScenarioRun } from "./run.js";
import type { Script } from "./script.js";

function isBroken({ outcome }: FoldRow): boolean {
  return outcome === "failed" || outcome === "overflow" || outcome === "invalid";
}

/**
 * Grows a conversation on a thread, and hands over a checkpoint for each fold. The run goes on after one that fails.
 * `finished` runs at the end, while a whole agent can still run the checkpoints' `fetchTools`.
 */
export async function grow(
  run: ScenarioRun,
  trial: Trial,
  { plan, script, arm }: { plan: GrowthPlan; script: Script; arm: Arm },
  reached: (checkpoint: Checkpoint, thread: Thread) => unknown,
  finished?: (thread: Thread) => Promise<void>,
): Promise<Thread> {
  const { prompt, generations, tools, tokenScale } = script;
  const { window, target } = plan;
  const setup = { compactor: compactorFor(plan), messages: prompt, tools, window, target, tokenScale };
  const thread = await openThread(run, trial, { ...setup, turnWindow: turnWindow(run, plan) });
  const subject = agentOf(plan.compactor);
  if (subject) {
    const turns = generations.flatMap((exchanges, index) =>
      turnsOf(exchanges.flat()).map((turn) => ({ turn, generation: index + 1 })),
    );
    const checkpoints: Checkpoint[] = [];
    const onFold = (fold: ThreadFold, played: readonly Message[]): void => {
      // The agent may have been played a closing turn, which is not the script's.
      const scripted = played.slice(0, generations.flat(2).length);
      const row = { ...fold.row, transcriptTokens: countTokens(scripted), turn: thread.bill.turns, target };
      checkpoints.push({ ...fold, row, length: scripted.length, tailAt: keptFrom(scripted, fold.messages) });
    };
    await playAgent(run, trial, thread, {
      subject,
      turns,
      window,
      target,
      progress: run.host.progress,
      reached: onFold,
      async played() {
        for (const checkpoint of checkpoints) await reached(checkpoint, thread);
        await finished?.(thread);
      },
    });
    return thread;
  }
  const self = plan.trigger === "self";
  let folds = 0;
  let length = 0;
  let unlisted: Spend[] = [];
  for (const [index, turns] of generations.entries()) {
    let brokeAlready = false;
    thread.generation = index + 1;
    run.host.progress(`${arm}, part ${index + 1} of ${generations.length} of the conversation`);
    for (const messages of self ? turns : [turns.flat()]) {
      thread.append(messages);
      length += messages.length;
      const fold = await thread.fold(arm === "full" ? "transcript" : "context");
      const { row } = fold;
      // What a compactor spends between its folds belongs to the next one.
      unlisted.push(row.summariser);
      if (self && (row.outcome === "declined" || (isBroken(row) && brokeAlready))) continue;
      brokeAlready ||= isBroken(row);
      const summariser = addSpend(unlisted);
      unlisted = [];
      const costUsd = sumKnown([summariser.costUsd, row.rewriteUsd]);
      const listed = { ...row, fold: folds + 1, summariser, costUsd, turn: thread.bill.turns };
      await reached({ ...fold, row: listed, length }, thread);
      if (!self || !isBroken(row)) folds += 1;
    }
  }
  await finished?.(thread);
  return thread;
}
