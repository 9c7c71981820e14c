import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { runAgent, specsOf } from "../../agent/loop.js";
import { type ReadToolOptions, readFileTool } from "../../agent/read-file.js";
import { compactorName } from "../../compaction/compactor.js";
import { tookEffect } from "../../compaction/fold.js";
import { assistant, fullTextOf, type Message, system, toolRound, user } from "../../conversation/message.js";
import { Transcript } from "../../conversation/transcript.js";
import { counts, resolveCompactor, type ScenarioOptions, withDefaults } from "../../experiment/options.js";
import { CANNOT_SCORE, type ScenarioRun, SMALL_MODEL_NOTE, upTo } from "../../experiment/run.js";
import type { ScenarioGenerator } from "../../generators/generator.js";
import type { Reply, RequestOptions } from "../../models/model.js";
import { promptTokens } from "../../models/usage.js";
import type { Measured } from "../../presentation/result.js";
import { clarified } from "../../probes/ask.js";
import { drawFrom } from "../../probes/draw.js";
import { type Key, mentions } from "../../probes/score.js";
import { rateOf } from "../../stats/rate.js";
import { withNonce } from "../../thread/nonce.js";
import { openThread } from "../../thread/thread.js";
import type { Trial } from "../../trials/trials.js";
import type { Judgement } from "../../verdict.js";
import { defineScenario, type Scenario } from "../define.js";
import { judgeRun, judgeTrials, outcomeOf } from "./judge.js";
import { type ComprehensionResult, type ComprehensionTrial, comprehensionResultSchema } from "./result.js";
import { comprehensionView } from "./view.js";

export interface ComprehensionOptions extends ScenarioOptions {
  trials?: number;
  /** Lines of code around the constant. */
  paddingLines?: number;
  /** The most model calls for one question. Default 5. */
  maxSteps?: number;
  answerTokens?: number;
  /** Your own name, description and schema for the tool that reads a file. */
  readTool?: ReadToolOptions;
}

type Plan = ComprehensionOptions &
  Required<Pick<ComprehensionOptions, "compactor" | "window" | "paddingLines" | "maxSteps" | "answerTokens">>;

type Asked = { replies: Reply[]; key: Key; last: Reply | undefined };

function historyOf({ prompts, tools }: ScenarioGenerator, content: string, readTool: ReadToolOptions = {}): Message[] {
  const { name = tools.readFile.name, pathArgument = "path" } = readTool;
  const { file, request, reply, smallTalk } = prompts.comprehension;
  return [
    system(prompts.agentRole),
    user(request),
    ...toolRound({ id: "call_config", name, input: { [pathArgument]: file } }, { content }),
    assistant(reply),
    ...smallTalk.flatMap(([question, answer]) => [user(question), assistant(answer)]),
  ];
}

function extraTokens(replies: readonly Reply[]): number {
  const total = replies.reduce((sum, { usage }) => sum + promptTokens(usage) + usage.output, 0);
  const [first, last] = [replies[0], replies.at(-1)];
  return first && last ? total - promptTokens(first.usage) - last.usage.output : 0;
}

/** Gives a judgement in place of a trial when the fold did not remove the number. */
async function runTrial(
  run: ScenarioRun,
  plan: Plan,
  world: Trial,
  trial: number,
  workspace: string,
): Promise<ComprehensionTrial | Judgement> {
  const { file, constant, question } = run.generator.prompts.comprehension;
  const taken = new Set<string>();
  const value = drawFrom(run.seed, `constant ${trial}`, taken, true).number();
  const content = [
    `export const ${constant} = ${value};`,
    ...run.generator.filler.lines(drawFrom(run.seed, `padding ${trial}`, taken), plan.paddingLines),
  ].join("\n");
  await writeFile(join(workspace, file), content);
  const tools = [readFileTool(workspace, plan.readTool)];
  const history = historyOf(run.generator, content, plan.readTool);
  const { scorer } = run.generator;
  async function ask(transcript: Transcript, options: RequestOptions): Promise<Asked> {
    transcript.append([user(question)]);
    const { model } = world;
    const maxOutputTokens = plan.answerTokens;
    const replies = await runAgent(transcript, { model, tools, options, maxOutputTokens, maxSteps: plan.maxSteps });
    const hasRead = transcript.context.some((message) => message.role === "tool" && mentions(message.content, [value]));
    const key = { question, accept: hasRead ? [value] : [] };
    const messages = transcript.context.slice(0, -1);
    const request = { ...options, messages, tools: specsOf(tools), maxOutputTokens, cacheAfter: [messages.length - 1] };
    const last = replies.at(-1);
    return { replies, key, last: last && (await clarified(last, request, { model, scorer, key })) };
  }

  const { window, target = Math.floor(window / 2) } = plan;
  const setup = { compactor: resolveCompactor(plan.compactor, plan), messages: history, tools: specsOf(tools) };
  const done = await (await openThread(run, world, { ...setup, window, target, sendsOwnTurns: true })).fold();
  if (done.row.error) return { verdict: "fail", reason: `In trial ${trial}, the fold failed: ${done.row.error}` };
  if (!tookEffect(done) || done.messages.some((message) => mentions(fullTextOf(message), [value]))) {
    return {
      verdict: "inconclusive",
      reason: `In trial ${trial}, the number was still in the context after the compaction, so there was nothing to read again.`,
    };
  }
  const pruned = new Transcript(done.messages);
  const { replies, key, last } = await ask(pruned, done.options);

  const controlNonce = await world.nonce();
  const control = await ask(new Transcript(withNonce(history, controlNonce)), run.requestOptions(controlNonce));
  const controlAnswer = control.last?.text ?? "";
  return {
    trial,
    value,
    outcome: outcomeOf(last, key, scorer),
    answer: last?.text ?? "",
    steps: replies.length,
    rereadTokens: extraTokens(replies),
    control: { right: scorer.judgeLookup(controlAnswer, control.key) === "right", answer: controlAnswer },
  };
}

async function runComprehension(
  run: ScenarioRun,
  options: ComprehensionOptions,
): Promise<Measured<ComprehensionResult>> {
  const { comprehension: sizes, answerTokens } = run.sizes;
  const plan = withDefaults(options, { ...sizes, answerTokens, compactor: "prune" as const });
  const compactor = compactorName(plan.compactor);
  const done = await run.each(upTo(plan.trials), async (trial) => {
    const workspace = await mkdtemp(join(tmpdir(), "foldcheck-"));
    try {
      return await run.trial(`${compactor}/trial-${trial}`, (world) => runTrial(run, plan, world, trial, workspace));
    } finally {
      await rm(workspace, { recursive: true, force: true });
    }
  });
  const trials = run.simulated ? [] : done.filter((trial) => "outcome" in trial);
  const premises = done.filter((trial) => "verdict" in trial);
  const rate = (hit: (trial: ComprehensionTrial) => boolean): ComprehensionResult["reread"] =>
    rateOf({ hits: trials.filter(hit).length, total: trials.length });
  if (run.scale === "small" && !run.simulated) run.note(SMALL_MODEL_NOTE);
  return {
    compactor,
    trials,
    reread: rate(({ outcome }) => outcome === "re-read"),
    control: rate(({ control }) => control.right),
    ...judgeRun(run.simulated ? CANNOT_SCORE : judgeTrials(trials), premises),
  };
}

/** Does the agent re-read what was pruned, or invent it? */
export const comprehension: Scenario<ComprehensionOptions, ComprehensionResult> = defineScenario({
  name: "comprehension",
  options: z.object(counts("paddingLines", "maxSteps")),
  variables: ["trials", "answerTokens"],
  result: comprehensionResultSchema,
  run: runComprehension,
  ...comprehensionView,
});
