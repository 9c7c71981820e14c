import type { BuiltInName } from "../compaction/built-in.js";
import type { Compactor } from "../compaction/compactor.js";
import type { Message, ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { InputError } from "../errors.js";
import type { Answer } from "../probes/outcome.js";
import type { Probe } from "../probes/probe.js";
import { askOn } from "../thread/ask.js";
import type { FoldRow } from "../thread/fold-row.js";
import { openThread } from "../thread/thread.js";
import type { Trial } from "../trials/trials.js";
import { DEFAULT_COMPACTOR, resolveCompactor } from "./options.js";
import type { ScenarioRun } from "./run.js";
import { loadLog, type ScriptLog, toolsFor } from "./script.js";

// What a user's scenario is built from.

/** The largest context in an agent's log, repaired so that a provider takes it. A live run warns that it sends the text. */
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
  const setup = { compactor: resolveCompactor(compactor, run.options), messages, tools, window, target };
  const { next, shown, row } = await (await openThread(run, trial, setup)).fold();
  // Only a target that was asked for can be missed.
  const { target: _, ...unbound } = row;
  return { messages: next.messages, shown, fold: (options.target ?? run.options.target) ? row : unbound };
}

/** Asks one question on top of `context`, and grades the answer. The simulator bills it and leaves it `unanswered`. */
export async function askProbe(
  run: ScenarioRun,
  trial: Trial,
  context: readonly Message[],
  probe: Omit<Probe, "plants" | "relational" | "fromEnd">,
): Promise<Answer> {
  const turn = { messages: context, tools: toolsFor(context, run.generator), options: { reasoning: run.reasoning } };
  const answers = await askOn(run, trial, turn, [{ ...probe, id: "" }]);
  return (!run.simulated && answers.get("")) || { text: "", grade: "unanswered" };
}
