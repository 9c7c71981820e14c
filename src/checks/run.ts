import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { TOOL_TIMEOUT_MS } from "../agent/tool.js";
import type { Compactor } from "../compaction/compactor.js";
import { fold } from "../compaction/fold.js";
import { MAX_FOLD_CALLS, TOO_MANY_CALLS } from "../compaction/limits.js";
import { type Message, toolCallsOf } from "../conversation/message.js";
import { answered, type Call, meterModel, wrapModel } from "../models/model.js";
import { folderOfCommand } from "../subjects/command.js";
import { type FoldInput, recordOf } from "../thread/record.js";
import { createLookUp, storedBy } from "../thread/stored.js";
import { reachedFrom, readBackOf } from "./read-back.js";
import type { CheckedFold, FoldJob } from "./record.js";
import { type CheckSettings, defaultTarget } from "./settings.js";
import { perfectSummariser } from "./summariser.js";
import { continued } from "./usage.js";
import { callingInstead, isStrangers } from "./variants.js";
import type { Workspaces } from "./workspaces.js";
import { TOOLS, tool } from "./writer.js";

export type Runner = (job: FoldJob) => Promise<CheckedFold>;

/** A fold that goes on this long after a bad reply is waiting to retry. */
const BACK_OFF_MS = 400;
const TIMEOUT_OPTION = "--timeout (timeoutMs)";

/** The checks' own tools, and any other that the conversation calls. */
function toolsOf(messages: readonly Message[]): typeof TOOLS {
  const names = new Set(messages.flatMap(toolCallsOf).map(({ name }) => name));
  for (const { name } of TOOLS) names.delete(name);
  return [...TOOLS, ...[...names].map((name) => tool(name, "One of the agent's tools.", "path"))];
}

/** An agent that has no `read_file` reads with the first of its own tools that is not pinned. */
function withOwnTools(added: readonly Message[], { tools, pin }: CheckSettings): readonly Message[] {
  const reader = tools.find((name) => !pin.includes(name));
  if (!reader || tools.includes("read_file")) return added;
  return callingInstead(added, (name) => (name === "read_file" ? reader : name));
}

function inputOf({ after, added = [], target }: FoldJob, settings: CheckSettings): FoldInput {
  const { window } = settings;
  const before = continued(after?.messages ?? [], withOwnTools(added, settings), TOOLS);
  return { before, tools: toolsOf(before), window, target: target ?? defaultTarget(window) };
}

async function runOnce(
  compactor: Compactor,
  settings: CheckSettings,
  { job, workspace }: { job: FoldJob; workspace: string },
  onBadReply: () => void,
): Promise<CheckedFold> {
  const { window, replyTemplate, timeoutMs, maxOutput } = settings;
  const input = inputOf(job, settings);
  const calls: Call[] = [];
  const summariser = perfectSummariser(window, replyTemplate, job.behaviour ?? {}, maxOutput);
  const startedAt = Date.now();
  let over = false;
  let giveUp: (error: Error) => void;
  const looped = new Promise<never>((_, reject) => {
    giveUp = reject;
  });
  // The compactor gets a model that `fold` does not watch. So a staged 500 is not taken for a provider's fault, and
  // the time limit holds for the whole fold, however often it retries.
  const model = wrapModel(meterModel(summariser, calls), async (request, send) => {
    if (!over && calls.length >= MAX_FOLD_CALLS) giveUp(new Error(TOO_MANY_CALLS));
    if (over || calls.length >= MAX_FOLD_CALLS) return new Promise<never>(() => {});
    const reply = send({ ...request, messages: [...request.messages] });
    reply.then((given) => answered({ request, reply: given }) || onBadReply(), onBadReply);
    return reply;
  });
  const { before: messages, ...limits } = input;
  const result = await fold(
    (given) => Promise.race([compactor({ ...given, model: { ...model, warn: given.model.warn } }), looped]),
    {
      ...limits,
      messages,
      options: {},
      model: summariser,
      state: job.after?.state,
      workspace,
      timeoutMs,
      timeoutOption: TIMEOUT_OPTION,
    },
  );
  over = true;
  if (result.limit && calls.length > 0) {
    const spent = `${timeoutMs / 1000} s and ${calls.length} summariser calls`;
    result.error = `The compactor was not done after ${spent}. ${TIMEOUT_OPTION} allows more.`;
  }
  const timedOut = result.outcome === "failed" && (result.limit !== undefined || calls.length >= MAX_FOLD_CALLS);
  const timing = { endedAt: Date.now(), durationMs: Date.now() - startedAt };
  return { ...recordOf(input, { ...result, calls }), job, timedOut, timing, workspace };
}

/** Adds what can be read back to the record of each fold. That must be done before another fold touches the store. */
function storeReader({ timeoutMs }: CheckSettings, ownFolder?: string): (done: CheckedFold) => Promise<CheckedFold> {
  const lookUp = createLookUp(Math.min(timeoutMs, TOOL_TIMEOUT_MS));
  let lastWithTools: CheckedFold | undefined;
  return async (done) => {
    const { workspace = "", job, before } = done;
    const earlier = job.after?.stored;
    const tools = done.ownTools ?? earlier?.tools ?? [];
    done.stored = await storedBy(done, before, { workspace, ownFolder, tools, earlier });
    done.readBack = await readBackOf(done, job.after?.readBack, lookUp);
    if (lastWithTools && isStrangers(before)) done.reachedByOthers = await reachedFrom(lastWithTools, done, lookUp);
    else if (tools.length > 0) lastWithTools = done;
    return done;
  };
}

/**
 * Folds one at a time, since a script may use a fixed scratch file. Only a compactor that is backing off lets the
 * next fold start. After a hang nothing more is started, so that the time limit is not paid for every fold.
 */
export function createRunner(
  compactor: Compactor,
  settings: CheckSettings,
  workspaces: Workspaces,
  warn: (text: string) => void,
): Runner {
  const withStore = storeReader(settings, folderOfCommand(compactor));
  const inTurn = pLimit(1);
  let hang: CheckedFold | undefined;
  const untried = (hung: CheckedFold, job: FoldJob): CheckedFold => {
    const input = inputOf(job, settings);
    return { ...recordOf(input, { ...hung, messages: input.before, calls: [] }), job, untried: true };
  };
  return (job) =>
    new Promise((resolve, reject) => {
      inTurn(() => {
        if (hang) return resolve(untried(hang, job));
        return new Promise<void>((release) => {
          const releaseSoon = (): unknown => sleep(BACK_OFF_MS, undefined, { ref: false }).then(release);
          runOnce(compactor, settings, { job, workspace: workspaces.open(job.after) }, releaseSoon)
            .then(withStore)
            .then((done) => {
              if (done.timedOut && done.calls.every((call) => call.reply) && !job.behaviour?.fails) hang = done;
              done.warnings.forEach(warn);
              resolve(done);
            }, reject)
            .finally(release);
        });
      }).catch(reject);
    });
}
