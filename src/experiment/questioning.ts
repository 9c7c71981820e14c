import { tookEffect } from "../compaction/fold.js";
import { contentKey } from "../conversation/compare.js";
import type { Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { isOverflow } from "../models/model-error.js";
import { type ProbeOutcome, statusOf } from "../probes/outcome.js";
import type { PlantedProbe } from "../probes/probe.js";
import { type Answers, type AskOptions, askOn } from "../thread/ask.js";
import { causeOfLoss, tailStart } from "../thread/cause.js";
import { withNonce } from "../thread/nonce.js";
import { canFetch, holdsAnything } from "../thread/stored.js";
import type { Thread, ThreadFold } from "../thread/thread.js";
import { nonceOf, type Trial } from "../trials/trials.js";
import type { ScenarioRun } from "./run.js";
import { fingerprint, type Script } from "./script.js";

/** A fold of a scripted conversation. */
export interface Checkpoint extends ThreadFold {
  /** How many of the script's messages came before it, the system prompt aside. */
  length: number;
  /** Where the verbatim tail starts, for a whole agent, which holds the conversation in words of its own. */
  tailAt?: number;
}

export interface QuestionOptions {
  /** The output budget of an answer, reasoning included. */
  answerTokens?: number;
  /** False skips the full-history control. */
  control?: boolean;
}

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
  readonly #asking: AskOptions;

  constructor(run: ScenarioRun, script: Script, options: QuestionOptions) {
    this.#run = run;
    this.#script = script;
    this.#options = options;
    this.#asking = { answerTokens: options.answerTokens, concurrency: run.host.trials.concurrency };
  }

  #settled(length: number): PlantedProbe[] {
    return this.#script.probes.filter((probe) => probe.settledAt <= length);
  }

  async askCompacted(thread: Thread, after: Checkpoint): Promise<Answers> {
    const probes = this.#settled(after.length);
    const answers = await thread.ask(probes, { ...this.#asking, after });
    if (!holdsAnything(after.stored) || this.#run.simulated) return answers;
    // The store is gone by the time of scoring, so what it holds is found out now.
    const conversation = this.#script.generations.flat(2);
    for (const { id, accept, valueAt } of probes) {
      const [answer, holder] = [answers.get(id), conversation[valueAt]];
      const keys = holder?.role === "tool" ? [holder.toolCallId] : [];
      if (answer && answer.grade !== "right" && accept.length > 0)
        answer.stored = answer.fetched?.found || (await canFetch(after.stored, accept, keys));
    }
    return answers;
  }

  /** `lengths` are those of the transcript at the folds that any arm was asked after. */
  async askControls(trial: Trial, lengths: readonly number[]): Promise<Controls> {
    const { prompt, generations, tools, tokenScale } = this.#script;
    const nonce = this.#run.generator.sharesControls ? nonceOf(fingerprint(this.#script)) : await trial.nonce();
    const options = this.#run.requestOptions(nonce);
    const opening = withNonce(prompt, nonce);
    const fullHistory = new Map<number, Answers>();
    const ask = (messages: Message[], length: number, cachedLength?: number): Promise<Answers> =>
      askOn(this.#run, trial, { messages, tools, options }, this.#settled(length), { ...this.#asking, cachedLength });
    let cachedLength: number | undefined;
    if (this.#options.control === false)
      this.#run.note(
        "The questions were not also asked with the full history, so a fact that the model would miss anyway counts as lost.",
      );
    for (const length of this.#options.control === false ? [] : [...new Set(lengths)].sort((a, b) => a - b)) {
      const history = [...opening, ...generations.flat(2).slice(0, length)];
      const fits = countTokens(history, tools) * tokenScale < trial.model.profile.window;
      const answers = fits ? await ask(history, length, cachedLength).catch(ignoreOverflow) : undefined;
      if (!answers) {
        this.#run.note(
          "The full history does not fit the model's window at the last compaction, so a fact that the model would miss anyway counts as lost there.",
        );
        break;
      }
      fullHistory.set(length, answers);
      cachedLength = history.length;
    }
    return { fullHistory, noHistory: await ask(opening, Math.max(0, ...lengths)) };
  }

  /** `folds` are an arm's checkpoints up to the one that `answers` were asked after. */
  score(trial: number, folds: readonly Checkpoint[], answers: Answers, controls: Controls): ProbeOutcome[] {
    const last = folds.at(-1);
    if (!last) return [];
    const conversation = this.#script.generations.flat(2).slice(0, last.length);
    const tail = last.tailAt ?? tailStart(conversation, last.next);
    const effective = folds.filter(tookEffect);
    // A provider that clears results does so unseen, in messages that look whole from here.
    const kept = new Set(last.options.clearToolResults ? [] : last.next.messages.map(contentKey));
    const isIntact = (index: number, message = conversation[index]): boolean =>
      index >= tail || (message !== undefined && kept.has(contentKey(message)));
    return this.#settled(last.length).flatMap((probe): ProbeOutcome[] => {
      const [compacted, noHistory] = [answers.get(probe.id), controls.noHistory.get(probe.id)];
      if (!compacted || !noHistory) return [];
      const { planted, question, accept } = probe;
      const control = controls.fullHistory.get(last.length)?.get(probe.id) ?? null;
      const status = statusOf({ accept, compacted, control, noHistory });
      const stands = probe.valueAt >= tail ? "tail" : "folded";
      const died = status === "lost" || status === "wants-reread";
      const reading = { answer: compacted, asked: last.next, intact: isIntact(probe.valueAt) };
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
          ...(probe.fromEnd !== undefined && { late: true }),
          compacted,
          control,
          noHistory,
          status,
          ...(died && { death: causeOfLoss(probe, reading, effective) }),
        },
      ];
    });
  }
}

function ignoreOverflow(error: unknown): undefined {
  if (!isOverflow(error)) throw error;
}
