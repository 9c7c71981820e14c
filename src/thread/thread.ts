import { isDeepStrictEqual } from "node:util";
import { withTools } from "../agent/loop.js";
import { readFileTool } from "../agent/read-file.js";
import { searchFilesTool } from "../agent/search.js";
import type { Tool } from "../agent/tool.js";
import { withWorkspaceAs } from "../agent/workspace.js";
import type { Compactor } from "../compaction/compactor.js";
import { tookEffect } from "../compaction/fold.js";
import type { Json, Message, ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { Transcript } from "../conversation/transcript.js";
import { type Call, meterModel, type RequestOptions } from "../models/model.js";
import { sumKnown } from "../models/prices.js";
import { type Spend, spendOf } from "../models/spend.js";
import { promptTokens } from "../models/usage.js";
import type { Question } from "../probes/ask.js";
import { maskerOf } from "../trials/masks.js";
import type { Trial } from "../trials/trials.js";
import { type Answers, type AskOptions, askOn } from "./ask.js";
import { BillMeter, type ConversationBill } from "./bill.js";
import { type FoldRow, heldToPrompt, largestCall, summaryIn } from "./fold-row.js";
import { isolated, maskNonce, withNonce } from "./nonce.js";
import { checkOwnSettings } from "./own-settings.js";
import { type FoldRecord, isOpaque } from "./record.js";
import type { ThreadRun } from "./run.js";
import { runFold } from "./run-fold.js";
import { holdsAnything, type Stored, storedBy } from "./stored.js";
import { sendTurn, type Turn, warmedOnDemand, withQuestion } from "./turn.js";

/** `window` and `target` are in the provider's tokens. */
export interface ThreadSetup {
  compactor: Compactor;
  /** What the conversation starts with, system prompt first. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  window: number;
  /** Default half of the context, or of the window if that is less. */
  target?: number;
  /** The window that the turns are held to, where it is not the compactor's. */
  turnWindow?: number;
  /** The provider's tokens for each o200k token, where a log shows that. */
  tokenScale?: number;
  /** The scenario sends its own turns, so the thread sends none to warm the cache or to have a prompt counted. */
  sendsOwnTurns?: boolean;
  /** For a conversation that has begun: the nonce that `messages` already open with, and the options so far. */
  begun?: { nonce: string; options: RequestOptions };
}

/** The record of a fold, with its figures and what it left. */
export interface ThreadFold extends FoldRecord {
  row: FoldRow;
  /** The prompt afterwards. After a fold that failed or was declined, it has the messages that it had. */
  next: Turn;
  /** What the reader may call to fetch what is stored. There is none where nothing is. */
  fetchTools: readonly Tool[];
  /** The turn that warmed the cache for a summariser that reads it. It is not part of the fold's cost. */
  warming: Spend | null;
}

const NOTHING_FETCHED =
  "The compactor stores things outside the context. The simulator never fetches them, so these costs leave out recovery.";

/** One conversation under one compactor: its context, its cache and its bill. */
export class Thread {
  readonly nonce: string;
  /** Set by a conversation that grows in generations, for the figures to name. */
  generation = 1;
  readonly #run: ThreadRun;
  readonly #trial: Trial;
  readonly #setup: ThreadSetup & { tokenScale: number };
  readonly #transcript = new Transcript();
  readonly #meter: BillMeter;
  #options: RequestOptions;
  #state: Json | undefined;
  #folds = 0;
  #workspace: string | undefined;
  #ownTools: readonly Tool[] = [];
  #stored: Stored | undefined;

  constructor(run: ThreadRun, trial: Trial, setup: ThreadSetup, nonce: string) {
    const { messages, window, turnWindow = window, tokenScale = 1, begun } = setup;
    const markers = run.options.cacheMarkers ?? "last";
    this.nonce = nonce;
    this.#run = run;
    this.#trial = trial;
    this.#setup = { ...setup, tokenScale };
    this.#meter = new BillMeter({ profile: trial.model.profile, markers, tokenScale, window: turnWindow });
    this.#options = begun?.options ?? run.requestOptions(nonce);
    this.append(begun ? messages : withNonce(messages, nonce));
  }

  /** What the model would be sent now. */
  get next(): Turn {
    return {
      messages: this.#transcript.context,
      tools: withTools(this.#setup.tools, this.#ownTools),
      options: this.#options,
    };
  }

  /** The tools that fetch what the compactor has stored: its own, and two for the workspace. */
  get fetchTools(): Tool[] {
    const [workspace, own] = [this.#workspace, this.#ownTools];
    if (!workspace || (own.length === 0 && !holdsAnything(this.#stored))) return [];
    const standard = [readFileTool(workspace), searchFilesTool(workspace)];
    return [...own, ...standard.filter(({ name }) => own.every((tool) => tool.name !== name))];
  }

  get bill(): ConversationBill {
    return { ...this.#meter.bill };
  }

  /** Each assistant message is the reply of a billed turn. */
  append(messages: readonly Message[]): void {
    for (const message of messages) {
      if (message.role === "assistant") this.addTurn(this.next, message);
      this.#transcript.append([message]);
    }
  }

  /** Bills a turn, also one whose prompt a whole agent has put together itself. */
  addTurn(turn: Turn, reply: Message): void {
    this.#meter.addTurn(turn, reply, this.generation);
  }

  /** Bills a whole agent's summary calls that no fold followed. */
  addCalls(calls: readonly Call[]): void {
    this.#meter.addCalls(spendOf(calls, this.#trial.summaryModel));
  }

  /** Runs the compactor once. A fold that fails leaves the context as it was. */
  async fold(handed: "context" | "transcript" = "context"): Promise<ThreadFold> {
    const { compactor, window, tokenScale, sendsOwnTurns } = this.#setup;
    const [trial, before] = [this.#trial, this.next];
    const messages = handed === "context" ? before.messages : this.#transcript.messages;
    const { target = Math.floor(Math.min(window, countTokens(messages) * tokenScale) / 2) } = this.#setup;
    const warming: Call[] = [];
    const summariser = isolated(trial.summaryModel, this.nonce);
    this.#workspace ??= trial.workspace?.();
    const workspace = this.#workspace;
    const record = await runFold(this.#run, compactor, {
      ...before,
      messages,
      model: sendsOwnTurns ? summariser : warmedOnDemand(summariser, meterModel(trial.model, warming), before, trial),
      window: Math.floor(window / tokenScale),
      target: Math.floor(target / tokenScale),
      state: this.#state,
      workspace,
    });
    this.#ownTools = record.ownTools ?? this.#ownTools;
    if (tookEffect(record)) this.#transcript.fold(record.messages);
    if (tookEffect(record) && workspace)
      this.#stored = await storedBy(record, messages, { workspace, tools: this.#ownTools, earlier: this.#stored });
    record.stored = this.#stored;
    [this.#state, this.#options] = [record.state, record.options];
    const fold = await this.addFold(record, {
      before,
      next: this.next,
      conversation: this.#transcript.messages,
      warming,
    });
    return { ...fold, row: heldToPrompt({ ...fold.row, target }, this.#transcript.messages, this.next.messages) };
  }

  /** Measures and bills a fold that turned the prompt `before` into `next`, also one that a whole agent made itself. */
  async addFold(
    record: FoldRecord,
    around: {
      before: Turn;
      next: Turn;
      conversation: readonly Message[];
      warming: readonly Call[];
      fetchTools?: readonly Tool[];
    },
  ): Promise<ThreadFold> {
    const { before, next, conversation, warming, fetchTools = this.fetchTools } = around;
    if (fetchTools.length > 0 && this.#trial.model.evidence === "simulated") this.#run.note(NOTHING_FETCHED);
    const { calls, error } = record;
    checkOwnSettings(this.#run, this.#trial.summaryModel, record);
    const { tokenScale } = this.#setup;
    const scaled = (tokens: number): number => Math.round(tokens * tokenScale);
    const summariser = spendOf(calls, this.#trial.summaryModel);
    this.#meter.addCalls(summariser);
    for (const { request, reply } of warming) {
      if (reply)
        this.#meter.addWarmedCalls(
          request,
          calls.flatMap((call) => (call.reply ? call.request : [])),
        );
    }
    const tokensBefore = scaled(record.tokensBefore);
    const counted = await this.#countOnServer(record, next);
    const outcome = counted === undefined ? record.outcome : counted < tokensBefore ? "folded" : "not-smaller";
    const changed =
      tookEffect({ outcome }) || !isDeepStrictEqual([before.options, before.tools], [next.options, next.tools]);
    const rewrite = this.#meter.rewriteOf(before, changed ? next : undefined);
    const summary = tookEffect(record) ? maskNonce(summaryIn(next.messages, conversation), this.nonce) : "";
    const row: FoldRow = {
      fold: ++this.#folds,
      generation: this.generation,
      transcriptTokens: scaled(countTokens(conversation)),
      tokensBefore,
      tokensAfter: counted ?? scaled(countTokens(next.messages)),
      summariser,
      ...largestCall(calls, tokenScale),
      ...rewrite,
      costUsd: sumKnown([summariser.costUsd, rewrite.rewriteUsd]),
      outcome,
      ...(error && { error: withWorkspaceAs(maskNonce(error, this.nonce), "[workspace]") }),
      reasoningDropped: calls.reduce((sum, { reply }) => sum + (reply?.reasoningDropped ?? 0), record.reasoningDropped),
      summary: maskerOf(this.#run.options.masks ?? [])(withWorkspaceAs(summary, "[workspace]")),
    };
    const warmed = warming.length > 0 ? spendOf(warming, this.#trial.model) : null;
    return { ...record, outcome, row, next, fetchTools, warming: warmed };
  }

  /**
   * Asks each probe in a request of its own, on the context as it is now or as the fold `after` left it. The reader
   * fetches from the store as it is now, so ask about a fold that has `fetchTools` before the next one.
   */
  ask(probes: readonly Question[], { after, ...options }: AskOptions & { after?: ThreadFold } = {}): Promise<Answers> {
    return askOn(this.#run, this.#trial, after?.next ?? this.next, probes, {
      ...options,
      fetchTools: (after ?? this).fetchTools,
    });
  }

  /** What a provider compacts itself cannot be counted here, so one turn is sent to have it counted. */
  async #countOnServer(record: FoldRecord, next: Turn): Promise<number | undefined> {
    const stillClears = record.outcome === "declined" && record.options.clearToolResults;
    if (this.#setup.sendsOwnTurns || !isOpaque(record) || !(tookEffect(record) || stillClears)) return undefined;
    this.#run.note("Where the provider compacts, the size afterwards is its own count of the next prompt.");
    const turn = withQuestion({ ...next, options: record.options }, this.#run.generator.prompts.acknowledge);
    const { usage } = await sendTurn(this.#trial.model, turn);
    return promptTokens(usage);
  }
}

/** Opens a conversation under a nonce, so that it shares no cached prefix with another. */
export async function openThread(run: ThreadRun, trial: Trial, setup: ThreadSetup): Promise<Thread> {
  return new Thread(run, trial, setup, setup.begun?.nonce ?? (await trial.nonce()));
}
