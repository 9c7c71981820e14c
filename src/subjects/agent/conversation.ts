import { sameMessages } from "../../conversation/compare.js";
import { type Api, type AssistantMessage, assistant, user } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import { InputError, messageOf } from "../../errors.js";
import { answered, type Model, type ModelRequest, meterModel, type RequestOptions } from "../../models/model.js";
import { ModelError } from "../../models/model-error.js";
import { type Masker, maskStrings } from "../../trials/masks.js";
import { withoutAttribution } from "../../wire/attribution.js";
import { isCompactPath, parseJson, toolChoiceOf, triggersCompaction } from "../../wire/body.js";
import { type DecodedRequest, decodeRequest } from "../../wire/decode.js";
import { openGateway } from "../gateway.js";
import { asWireError, refuse, relay } from "../relay.js";
import type { Errand } from "./errand.js";
import type { AgentFold } from "./folds.js";
import { AgentHistory } from "./history.js";
import { findReader, type Reader } from "./reader.js";
import { type AgentRequest, respond } from "./request.js";
import { type AgentScratch, openScratch } from "./scratch.js";
import { actOut, OPENING_TURN, type ScriptedTurn } from "./script.js";
import { continuesSummary, RequestSorter } from "./sorter.js";
import type { AgentSubject } from "./subject.js";
import { AgentTurn, type SilenceLimit, type TurnProblem } from "./turn.js";

const TITLE = assistant("Reading files");
/** For an agent that asks again when the script has ended, as some do after a fold. */
const NOTHING_MORE = { text: "Nothing is left to do.", files: [] };
/** An errand's window is this many times the conversation's, so that the agent does not fold its result away. */
const ERRAND_ROOM = 4;

/** A working request that was answered, and the fold that came before it. */
export interface AgentStep {
  request: AgentRequest;
  reply: AssistantMessage;
  fold: AgentFold | undefined;
}

export interface ConversationSetup extends AgentSubject, SilenceLimit {
  modelName: string;
  /** The model for a summary request that follows the working request `last`. */
  summariser(last: ModelRequest): Model;
  options?: RequestOptions;
  window: number;
  /** A working request of more tokens is refused, as by a provider. */
  refusesPast?: number;
  /** Applied before a request is counted, so that text which varies does not move a trigger. */
  mask?: Masker;
  /** As in a compactor's input. Such older fixtures also keep the attribution block, and continue no summary. */
  plainGateway?: boolean;
  onRequest?(request: AgentRequest): void;
  /** Called while the agent waits for the first reply after a fold, so its files are as that fold left them. */
  onFold?(fold: AgentFold, scratch: AgentScratch): Promise<void>;
}

/** One conversation with an agent, in which this side plays both the user and the model. */
export class AgentConversation {
  readonly history: AgentHistory = new AgentHistory();
  /** Those of the last turn. */
  steps: AgentStep[] = [];
  turns = 0;
  readonly scratch: AgentScratch = openScratch();
  readonly #setup: ConversationSetup;
  readonly #sorter = new RequestSorter();
  readonly #server: ReturnType<typeof openGateway>;
  #turn: AgentTurn | undefined;
  #errand: Errand | undefined;
  #errands: Promise<unknown> = Promise.resolve();
  #requests = 0;
  #reads = 0;
  /** The last request, if it offered the tools and was taken for a summary request. */
  #doubtful: AgentRequest | undefined;

  constructor(setup: ConversationSetup) {
    this.#setup = setup;
    this.#server = openGateway(
      setup.modelName,
      async (api, text, sent) => {
        const turn = this.#turn;
        if (!turn) return refuse(api, { status: 400, message: "The turn is over." });
        return turn.attend(() => this.#answer(turn, api, this.scratch.anonymise(text), sent));
      },
      setup,
    );
  }

  /** The first turn, which has nothing to fold. It tries the tool, and shows what a working request looks like. */
  async begin(): Promise<TurnProblem | undefined> {
    const problem = await this.turn(OPENING_TURN);
    this.history.scripted = [];
    return problem;
  }

  /** Runs the agent once. Gives what went wrong, if anything did. */
  async turn(script: ScriptedTurn): Promise<TurnProblem | undefined> {
    const turn = new AgentTurn(++this.turns, script, this.#setup);
    this.steps = [];
    this.history.add([user(script.message)]);
    const exit = await this.#launch(turn, this.#setup.window);
    if (this.#doubtful && !exit.failure && !turn.finished) this.#reconsider(turn, this.#doubtful);
    return turn.end(exit);
  }

  /** Runs the agent once more, after `prepare` and after any earlier errand. Nothing of it enters the history. */
  runErrand(errand: Errand, prepare: () => void): Promise<TurnProblem | undefined> {
    const done = this.#errands.then(async () => {
      prepare();
      const turn = new AgentTurn(this.turns + 1, { message: errand.message, replies: [] }, this.#setup);
      [this.#errand, turn.finished] = [errand, true];
      return turn.end(await this.#launch(turn, this.#setup.window * ERRAND_ROOM));
    });
    this.#errands = done.catch(() => {}).then(() => (this.#errand = undefined));
    return done;
  }

  /** Ends the turn in hand. */
  stop(reason: string): void {
    this.#turn?.stop("stopped", reason);
  }

  async close(): Promise<void> {
    await this.#errands;
    (await this.#server).close();
    this.scratch.remove();
  }

  async #launch(turn: AgentTurn, window: number): ReturnType<AgentSubject["launch"]> {
    const env = {
      ...this.scratch.environment((await this.#server).gateway),
      FOLDCHECK_TURN: String(turn.number),
      FOLDCHECK_WINDOW: String(window),
    };
    this.#turn = turn;
    const exit = await this.#setup.launch({
      cwd: this.scratch.workspace,
      env,
      stdin: turn.message,
      signal: turn.signal,
    });
    this.#turn = undefined;
    return exit;
  }

  /** An agent that took a good summary for the end of its turn had not asked for one. */
  #reconsider(turn: AgentTurn, request: AgentRequest): void {
    const { history } = this;
    const call = history.calls.at(-1);
    if (!call?.reply || !answered(call)) return;
    history.calls.pop();
    request.kind = "working";
    this.#sorter.learn(request.request.messages, turn.message);
    const fold = history.follow(request.request, turn.placeOf(request.number));
    this.steps.push({ request, reply: call.reply.message, fold });
    turn.misread = true;
  }

  async #answer(turn: AgentTurn, api: Api, sent: string, { headers, url }: Request): Promise<Response> {
    const text = api === "messages" && !this.#setup.plainGateway ? withoutAttribution(sent) : sent;
    let decoded: DecodedRequest;
    try {
      decoded = decodeRequest(api, parseJson(text));
      if (decoded.body.previous_response_id)
        throw new InputError("previous_response_id hides its prompt. Turn that off.");
    } catch (error) {
      turn.stop("unreadable", `The agent sent a request that cannot be read. ${messageOf(error)}`);
      return refuse(api, { status: 400, message: messageOf(error) });
    }
    // No tokens are reported, so that a trigger which reads them stays quiet.
    if (this.#errand)
      return respond({ ...decoded, tokens: 0, number: ++this.#requests }, this.#errand.answer(decoded.request));
    const { tool, mask, onRequest } = this.#setup;
    const { messages, tools = [] } = decoded.request;
    const compactPath = isCompactPath(new URL(url).pathname);
    const mayRead =
      !compactPath &&
      !decoded.body.compaction &&
      !triggersCompaction(decoded.body) &&
      toolChoiceOf(decoded.body) !== "none";
    const reader = mayRead ? findReader(tools, this.scratch.workspace, tool) : undefined;
    const known = { asked: turn.message, context: this.history.last.messages, calls: this.history.recentCalls };
    const opening = turn.number === 1;
    const continues = !this.#setup.plainGateway && continuesSummary(messages, known);
    const working = reader && (opening || (!continues && this.#sorter.isWorking(messages, known)));
    const request: AgentRequest = {
      ...decoded,
      number: ++this.#requests,
      turn: turn.number,
      kind: working ? "working" : opening ? "aside" : "summary",
      headers,
      tokens: countTokens(mask ? maskStrings(messages, mask) : messages, tools),
    };
    onRequest?.(request);
    this.#doubtful = reader && !working ? request : undefined;
    turn.toolless = !reader;
    if (working) return this.#work(turn, request, reader);
    turn.offered(tools);
    return opening ? respond(request, TITLE) : this.#summarise(turn, api, text, compactPath);
  }

  async #summarise({ signal }: AgentTurn, api: Api, text: string, compactPath: boolean): Promise<Response> {
    const { window, options = {}, summariser } = this.#setup;
    const { last, calls } = this.history;
    const model = meterModel(summariser(last), calls);
    const input = { messages: last.messages, tools: last.tools ?? [], options, model, window, signal };
    const response = await relay(api, text, { ...input, target: window / 2, state: undefined }, compactPath);
    // An agent that retries whatever it is told need not wait to do so.
    if (!response.ok) response.headers.set("retry-after-ms", "1");
    return response;
  }

  async #work(turn: AgentTurn, request: AgentRequest, reader: Reader): Promise<Response> {
    const { api, tokens } = request;
    const { messages } = request.request;
    const { history } = this;
    const { refusesPast = Number.POSITIVE_INFINITY, window } = this.#setup;
    const retried = this.steps.at(-1);
    if (retried && sameMessages(messages, history.last.messages)) return respond(request, retried.reply);
    turn.overflow = tokens > refusesPast ? tokens : undefined;
    if (turn.overflow)
      return refuse(api, asWireError(api, new ModelError("overflow", `${tokens} tokens > ${window} maximum`)));
    if (turn.number === 1) this.#sorter.learn(messages, turn.message);
    if (history.calls.length === 0) turn.checkContract(messages, reader.name);
    const fold = history.follow(request.request, turn.placeOf(request.number));
    const scripted = turn.nextReply();
    for (const { path, content } of scripted?.files ?? []) this.scratch.plant(path, content);
    const [reply, ...results] = actOut(scripted ?? NOTHING_MORE, reader, this.#reads);
    this.#reads += results.length;
    if (scripted) history.add([maskStrings(reply, this.scratch.anonymise), ...results]);
    this.steps.push({ request, reply, fold });
    if (fold) await this.#setup.onFold?.(fold, this.scratch);
    return respond(request, reply);
  }
}
