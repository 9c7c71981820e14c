import type { BuiltInName } from "../compaction/built-in.js";
import type { Compactor } from "../compaction/compactor.js";
import type { Message, ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { Transcript } from "../conversation/transcript.js";
import { InputError } from "../errors.js";
import type { FoldRow } from "../presentation/result.js";
import { askProbes } from "../probes/ask.js";
import type { Answer } from "../probes/outcome.js";
import type { Probe } from "../probes/probe.js";
import { withNonce } from "../thread/nonce.js";
import type { Trial } from "../trials/trials.js";
import { measureFold } from "./measure-fold.js";
import { DEFAULT_COMPACTOR, resolveCompactor } from "./options.js";
import type { ScenarioRun } from "./run.js";
import { loadLog, type ScriptLog, toolsFor } from "./script.js";

// What a user's scenario is built from.

/** The largest context in an agent's log, repaired so that a provider takes it. A recording warns of its text. */
export async function loadTranscript(run: ScenarioRun, pathOrSample: string | undefined): Promise<Message[]> {
  if (!pathOrSample)
    throw new InputError(
      "This scenario needs a log. Pass `transcript`, or set TRANSCRIPT and give the test the option `takesTranscript: true`.",
    );
  return ((await loadLog(run, { transcript: pathOrSample })) as ScriptLog).messages;
}

/** Each falls back on the scenario's option of the same name. */
export interface FoldContextOptions {
  compactor?: Compactor | BuiltInName;
  /** Default the model's. */
  window?: number;
  /** Default half of the context, or of the window if that is less. */
  target?: number;
  /** Default one for each tool that the messages call. */
  tools?: readonly ToolSpec[];
}

export interface FoldedContext {
  /** The context afterwards. After a fold that failed or was declined, it is what it was. */
  messages: readonly Message[];
  /** All that the compactor sent to its model. */
  shown: readonly Message[];
  /** Its outcome, sizes, cost and summary. */
  fold: FoldRow;
}

/** Folds `messages` once, with a cache of their own. What the compactor does wrong is the fold's `outcome`. */
export async function foldContext(
  run: ScenarioRun,
  trial: Trial,
  messages: readonly Message[],
  options: FoldContextOptions = {},
): Promise<FoldedContext> {
  const {
    compactor = run.options.compactor ?? DEFAULT_COMPACTOR,
    window = run.options.window ?? trial.model.profile.window,
    target = run.options.target ?? Math.floor(Math.min(window, countTokens(messages)) / 2),
    tools = toolsFor(messages, run.generator),
  } = options;
  const nonce = await trial.nonce();
  const transcript = new Transcript(withNonce(messages, nonce));
  const limits = { window, target, tokenScale: 1, timeoutMs: run.options.compactorTimeoutMs };
  const { row, trace } = await measureFold(
    { run, trial, nonce, tools, compactor: resolveCompactor(compactor, run.options), ...limits },
    {
      fold: 1,
      generation: 1,
      transcript,
      handed: transcript.context,
      options: run.requestOptions(nonce),
      state: undefined,
    },
  );
  return { messages: trace.context, shown: trace.shown, fold: row };
}

/** Asks one question on top of `context`, and grades the answer. The simulator bills it and leaves it `unanswered`. */
export async function askProbe(
  run: ScenarioRun,
  trial: Trial,
  context: readonly Message[],
  probe: Omit<Probe, "plants" | "relational">,
): Promise<Answer> {
  const answers = await askProbes(context, [{ ...probe, id: "" }], {
    ...trial,
    tools: toolsFor(context, run.generator),
    options: { reasoning: run.reasoning },
    instruction: run.generator.prompts.answering,
    answerTokens: run.sizes.answerTokens,
    concurrency: 1,
  });
  return (!run.simulated && answers.get("")) || { text: "", grade: "unanswered" };
}
