import { tookEffect } from "../compaction/fold.js";
import type { Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import type { RequestOptions } from "../models/model.js";
import { isOverflow } from "../models/model-error.js";
import { type Asking, askProbes } from "../probes/ask.js";
import type { Answer, ProbeOutcome } from "../probes/outcome.js";
import type { PlantedProbe } from "../probes/probe.js";
import { statusOf } from "../probes/status.js";
import { tailStart, traceDeath } from "../probes/trace.js";
import { withNonce } from "../thread/nonce.js";
import { nonceOf, type Trial } from "../trials/trials.js";
import type { Checkpoint } from "./growth.js";
import type { ScenarioRun } from "./run.js";
import { fingerprint, type Script } from "./script.js";

export interface QuestionOptions {
  /** The output budget of an answer, reasoning included. */
  answerTokens?: number;
  /** False skips the full-history control. */
  control?: boolean;
}

export type Answers = Map<string, Answer>;

export interface Controls {
  /** By the length of the history. A length is missing where the control was skipped or did not fit. */
  fullHistory: Map<number, Answers>;
  noHistory: Answers;
}

/** Asks one trial's probes, against its arms and its two controls, and scores them. */
export class Questioning {
  readonly #run: ScenarioRun;
  readonly #script: Script;
  readonly #options: QuestionOptions;

  constructor(run: ScenarioRun, script: Script, options: QuestionOptions) {
    this.#run = run;
    this.#script = script;
    this.#options = options;
  }

  #settled(length: number): PlantedProbe[] {
    return this.#script.probes.filter((probe) => probe.settledAt <= length);
  }

  #ask(
    trial: Trial,
    context: readonly Message[],
    length: number,
    options: RequestOptions,
    { cachedLength, tools = this.#script.tools }: Partial<Pick<Asking, "cachedLength" | "tools">> = {},
  ): Promise<Answers> {
    const answerTokens = this.#options.answerTokens ?? this.#run.sizes.answerTokens;
    return askProbes(context, this.#settled(length), {
      ...trial,
      tools,
      options,
      instruction: this.#run.generator.prompts.answering,
      answerTokens,
      concurrency: this.#run.host.trials.concurrency,
      cachedLength,
    });
  }

  askCompacted(trial: Trial, { trace, length, agent }: Checkpoint): Promise<Answers> {
    return this.#ask(trial, trace.context, length, trace.options, { tools: agent?.tools });
  }

  /** `lengths` are those of the transcript at the folds that any arm was asked after. */
  async askControls(trial: Trial, lengths: readonly number[]): Promise<Controls> {
    const { prompt, generations, tools, tokenScale } = this.#script;
    const nonce = this.#run.generator.sharesControls ? nonceOf(fingerprint(this.#script)) : await trial.nonce();
    const options = this.#run.requestOptions(nonce);
    const opening = withNonce(prompt, nonce);
    const fullHistory = new Map<number, Answers>();
    let cachedLength: number | undefined;
    if (this.#options.control === false)
      this.#run.note("The full-history control was skipped, so retention is the raw rate.");
    for (const length of this.#options.control === false ? [] : [...new Set(lengths)].sort((a, b) => a - b)) {
      const history = [...opening, ...generations.flat(2).slice(0, length)];
      const fits = countTokens(history, tools) * tokenScale < trial.model.profile.window;
      const answers = fits
        ? await this.#ask(trial, history, length, options, { cachedLength }).catch(ignoreOverflow)
        : undefined;
      if (!answers) {
        this.#run.note(
          "The full history does not fit the model's window at the last fold, so retention there is the raw rate.",
        );
        break;
      }
      fullHistory.set(length, answers);
      cachedLength = history.length;
    }
    return { fullHistory, noHistory: await this.#ask(trial, opening, Math.max(0, ...lengths), options) };
  }

  /** `folds` are an arm's checkpoints up to the one that `answers` were asked after. */
  score(trial: number, folds: readonly Checkpoint[], answers: Answers, controls: Controls): ProbeOutcome[] {
    const last = folds.at(-1);
    if (!last) return [];
    const tail = last.agent?.tailAt ?? tailStart(this.#script.generations.flat(2).slice(0, last.length), last.trace);
    const effective = folds.filter(({ row }) => tookEffect(row));
    return this.#settled(last.length).flatMap((probe): ProbeOutcome[] => {
      const [compacted, noHistory] = [answers.get(probe.id), controls.noHistory.get(probe.id)];
      if (!compacted || !noHistory) return [];
      const { planted, question, accept } = probe;
      const control = controls.fullHistory.get(last.length)?.get(probe.id) ?? null;
      const status = statusOf({ accept, compacted, control, noHistory });
      const stands = probe.valueAt >= tail ? "tail" : "folded";
      const died = status === "lost" || status === "wants-reread";
      return [
        {
          trial,
          fold: last.row.fold,
          probe: probe.id,
          class: probe.class,
          planted,
          question,
          accept,
          age: effective.filter(({ length }) => length >= probe.settledAt).length,
          place: accept.length === 0 ? "nowhere" : stands,
          compacted,
          control,
          noHistory,
          status,
          ...(died && {
            death: traceDeath(
              probe,
              compacted,
              effective.map(({ trace }) => trace),
            ),
          }),
        },
      ];
    });
  }
}

function ignoreOverflow(error: unknown): undefined {
  if (!isOverflow(error)) throw error;
}
