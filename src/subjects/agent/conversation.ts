import type { CompactorInput } from "../../compaction/compactor.js";
import { sameMessages } from "../../conversation/compare.js";
import { type Api, type AssistantMessage, assistant, type Message, textOf, user } from "../../conversation/message.js";
import { countMessage, countTokens } from "../../conversation/tokens.js";
import { messageOf } from "../../errors.js";
import { type Call, type Model, meterModel } from "../../models/model.js";
import { ModelError } from "../../models/model-error.js";
import { NO_USAGE } from "../../models/usage.js";
import { oneLine } from "../../text/format.js";
import { fieldsOf, parseJson, toolChoiceOf } from "../../wire/body.js";
import { type DecodedRequest, decodeRequest } from "../../wire/decode.js";
import { encodeReply } from "../../wire/encode.js";
import { type Gateway, openGateway } from "../gateway.js";
import { asWireError, refuse, relay } from "../relay.js";
import { AgentContext, type AgentFold } from "./folds.js";
import type { Launch } from "./launch.js";
import { findReader, type NamedTool, type Reader } from "./reader.js";
import { openScratch } from "./scratch.js";
import { actOut, OPENING_TURN, OPENING_WORD, type ScriptedTurn } from "./script.js";
import { RequestSorter, summarisesAgain } from "./sorter.js";
import { AgentTurn, type TurnProblem } from "./turn.js";

const TITLE = assistant("Reading files");
/** For an agent that asks again when the script has ended, as some do after a fold. */
const NOTHING_MORE = { text: "Nothing is left to do.", files: [] };

export interface AgentRequest extends DecodedRequest {
  number: number;
  turn: number;
  /** `aside` is a title or the like: a side request of the first turn, when there is nothing to fold. */
  kind: "working" | "summary" | "aside";
  headers: Headers;
  tokens: number;
}

export interface AgentSetup {
  launch: Launch;
  tool: NamedTool | undefined;
  /** Answers the summary requests. */
  model: Model;
  options?: CompactorInput["options"];
  window: number;
  /** A working request of more tokens is refused as a provider would. */
  limit: number;
  /** How long the agent may neither exit nor send a request, and the option that sets it. */
  timeoutMs: number;
  timeoutOption: string;
  /** Applied before a request is counted, so that text which varies does not move a trigger. */
  mask?(text: string): string;
  onRequest?(request: AgentRequest): void;
}

/** One conversation with an agent, in which this side plays both the user and the model. */
export class AgentConversation {
  readonly folds: AgentFold[] = [];
  readonly context: AgentContext = new AgentContext();
  /** The summary calls that no fold has followed yet. */
  calls: Call[] = [];
  /** The size of the last working request. */
  tokens = 0;
  turns = 0;
  reader: Reader | undefined;
  readonly #setup: AgentSetup;
  readonly #scratch = openScratch();
  readonly #sorter = new RequestSorter();
  #server: Promise<{ gateway: Gateway; close(): void }>;
  #turn: AgentTurn | undefined;
  #counts = { requests: 0, scripted: 0, reads: 0, callsSeen: 0 };
  #lastReply = TITLE;
  /** The last request, if it offered the tools and was taken for a summary request. */
  #doubtful: AgentRequest | undefined;

  constructor(setup: AgentSetup) {
    this.#setup = setup;
    this.#server = openGateway(setup.model.profile.name, async (api, text, { headers }) => {
      const turn = this.#turn;
      if (!turn) return refuse(api, { status: 400, message: "The turn is over." });
      return turn.attend(() => this.#answer(turn, api, this.#scratch.anonymise(text), headers));
    });
  }

  /** The first turn, which has nothing to fold. It tries the tool, and shows what a working request looks like. */
  async begin(): Promise<TurnProblem | undefined> {
    const problem = await this.turn(OPENING_TURN);
    this.#counts.scripted = 0;
    return problem;
  }

  /** Runs the agent once. Gives what went wrong, if anything did. */
  async turn(script: ScriptedTurn): Promise<TurnProblem | undefined> {
    const { launch, window } = this.#setup;
    const env = {
      ...this.#scratch.environment((await this.#server).gateway),
      FOLDCHECK_TURN: String(++this.turns),
      FOLDCHECK_WINDOW: String(window),
    };
    const turn = new AgentTurn(this.turns, script, this.#setup);
    this.#turn = turn;
    this.#script([user(script.message)]);
    const exit = await launch({ cwd: this.#scratch.workspace, env, stdin: script.message, signal: turn.signal });
    this.#turn = undefined;
    const misread = !exit.failure && !turn.finished && this.calls.at(-1)?.reply?.text ? this.#doubtful : undefined;
    if (misread) this.#takeAsWorking(turn, misread);
    return turn.end(exit);
  }

  /** Ends the turn in hand. */
  stop(reason: string): void {
    this.#turn?.stop("stopped", reason);
  }

  async close(): Promise<void> {
    (await this.#server).close();
    this.#scratch.remove();
  }

  #script(messages: readonly Message[]): void {
    this.context.unsent.push(...messages);
    this.#counts.scripted += messages.length;
  }

  /** The agent took a summary for the end of its turn, so it had not asked for one. */
  #takeAsWorking(turn: AgentTurn, request: AgentRequest): void {
    this.calls.pop();
    this.#sorter.learn(request.request.messages, turn.message);
    this.#follow(turn, request);
    turn.finished = true;
  }

  async #answer(turn: AgentTurn, api: Api, text: string, headers: Headers): Promise<Response> {
    let decoded: DecodedRequest;
    try {
      decoded = decodeRequest(api, parseJson(text));
      if (decoded.body.previous_response_id) throw new Error("previous_response_id leaves the prompt on the server.");
    } catch (error) {
      turn.stop("unreadable", `The agent sent a request that cannot be read. ${messageOf(error)}`);
      return refuse(api, { status: 400, message: messageOf(error) });
    }
    const { tool, mask, onRequest } = this.#setup;
    const { messages, tools = [] } = decoded.request;
    const reader = findReader(tools, this.#scratch.workspace, tool);
    const canRead = reader !== undefined && toolChoiceOf(decoded.body) !== "none";
    const situation = { asked: turn.message, context: this.context.sent, calls: this.#recentCalls() };
    const opening = turn.number === 1;
    const working = canRead && (opening || this.#sorter.isWorking(messages, situation));
    const counted = mask ? decodeRequest(api, parseJson(mask(text))).request : decoded.request;
    const request: AgentRequest = {
      ...decoded,
      number: ++this.#counts.requests,
      turn: turn.number,
      kind: working ? "working" : opening ? "aside" : "summary",
      headers,
      tokens: countTokens(counted.messages, counted.tools),
    };
    onRequest?.(request);
    this.#doubtful = canRead && request.kind === "summary" ? request : undefined;
    if (!working) turn.offered(tools);
    if (request.kind === "aside") return this.#reply(request, TITLE);
    if (!working || !reader) return this.#summarise(turn, request, text);
    this.reader = reader;
    if (opening) this.#sorter.learn(messages, turn.message);
    return this.#work(turn, request, reader);
  }

  #recentCalls(): Call[] {
    return this.calls.slice(this.#counts.callsSeen);
  }

  async #summarise({ signal }: AgentTurn, { api, request }: AgentRequest, text: string): Promise<Response> {
    const { window, options = {} } = this.#setup;
    const model = meterModel(this.#setup.model, this.calls);
    const input = { messages: this.context.sent, tools: request.tools ?? [], options, model, window, signal };
    const response = await relay(api, text, { ...input, target: window / 2, state: undefined });
    // An agent that retries whatever it is told need not wait to do so.
    if (!response.ok) response.headers.set("retry-after-ms", "1");
    return response;
  }

  #work(turn: AgentTurn, request: AgentRequest, reader: Reader): Response {
    const { messages } = request.request;
    const { limit, window } = this.#setup;
    if (turn.replies > 0 && sameMessages(messages, this.context.sent)) return this.#reply(request, this.#lastReply);
    if (request.tokens > limit) {
      turn.overflow = request.tokens;
      return refuse(
        request.api,
        asWireError(request.api, new ModelError("overflow", `${request.tokens} tokens > ${window} maximum`)),
      );
    }
    turn.overflow = undefined;
    this.#checkContract(turn, messages, reader);
    this.#follow(turn, request);
    const reply = turn.nextReply() ?? NOTHING_MORE;
    for (const { path, content } of reply.files) this.#scratch.plant(path, content);
    const [message, ...results] = actOut(reply, reader, this.#counts.reads);
    this.#counts.reads += results.length;
    if (reply !== NOTHING_MORE)
      this.#script([JSON.parse(this.#scratch.anonymise(JSON.stringify(message))), ...results]);
    this.#lastReply = message;
    return this.#reply(request, message);
  }

  /** Two ways of breaking the contract that would otherwise pass for an agent that never folds. */
  #checkContract(turn: AgentTurn, messages: readonly Message[], reader: Reader): void {
    if (
      turn.number === 1 &&
      turn.replies === 1 &&
      !messages.some((message) => textOf(message).includes(OPENING_WORD))
    ) {
      const got = oneLine(messages.findLast(({ role }) => role === "tool")?.content.toString() ?? "", 300);
      turn.stop("unusable", `The tool ${reader.name} did not give the file that it was to read: ${got || "no result"}`);
    }
    const forgot = messages.every((message) => message.role !== "assistant" && message.role !== "tool");
    if (turn.number === 2 && turn.replies === 0 && forgot && this.calls.length === 0) {
      turn.stop("forgot", "The agent began a new conversation. After FOLDCHECK_TURN 1 it must continue the last one.");
    }
  }

  #follow(turn: AgentTurn, { number, tokens, request: { messages, tools = [] } }: AgentRequest): void {
    const again = summarisesAgain(this.#recentCalls(), this.folds.at(-1)?.calls ?? [], messages);
    const before = this.context.advance(messages, again);
    this.tokens = tokens;
    if (before) {
      const { scripted } = this.#counts;
      const place = { turn: turn.number, request: number, midTurn: turn.replies > 0, asked: turn.message, scripted };
      this.folds.push({ ...place, before, messages, tools, calls: this.calls });
      this.calls = [];
    }
    this.#counts.callsSeen = this.calls.length;
  }

  /** With true token counts as usage, since triggers read them. */
  #reply({ api, model, stream, body, tokens, number }: AgentRequest, message: AssistantMessage): Response {
    const stop = message.content.some(({ type }) => type === "tool-call") ? "tool-calls" : "end";
    const usage = { ...NO_USAGE, uncachedInput: tokens, output: countMessage(message) };
    const streamUsage = fieldsOf(body.stream_options).include_usage === true;
    return encodeReply(api, { message, stop, usage }, { model, stream, streamUsage, id: `turn${number}` });
  }
}
