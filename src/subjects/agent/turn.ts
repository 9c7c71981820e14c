import { type Message, type ToolSpec, textOf } from "../../conversation/message.js";
import { formatTokens, oneLine, plural } from "../../text/format.js";
import type { FoldPlace } from "./folds.js";
import type { Launch } from "./launch.js";
import { OPENING_WORD, type ScriptedReply, type ScriptedTurn } from "./script.js";

/** Past this many requests with no step forward, the agent is in a loop. */
const MAX_IDLE_REQUESTS = 100;
const OUTPUT_LINES = 15;
const TOOL_OPTION = `Name the one that reads a file with --tool (or tool): NAME, or 'NAME={"file": "{{path}}"}'.`;
const TOOLLESS =
  "Its last request lacked the tool that reads, and was taken for a summary request. Does it lose its tools in a fold?";

export interface TurnProblem {
  kind:
    | "crashed"
    | "hung"
    | "looped"
    | "overflowed"
    | "left-early"
    | "misread"
    | "unusable"
    | "unreadable"
    | "forgot"
    | "stopped";
  /** What happened, then the end of the agent's output. */
  message: string;
}

/** How long the agent may neither exit nor send a request, and the option that sets it. */
export interface SilenceLimit {
  timeoutMs: number;
  timeoutOption: string;
}

/** One run of an agent's command: its script, and a watch for hangs and loops. */
export class AgentTurn {
  readonly number: number;
  readonly message: string;
  /** How many scripted replies it has been given. */
  replies = 0;
  /** Whether it has had the last of them. */
  finished = false;
  /** Whether a working request was answered with a summary, which ended the turn. */
  misread = false;
  /** Whether the last request offered no tool that reads a file. */
  toolless = false;
  /** The size of the last working request, if that was refused. */
  overflow: number | undefined;
  readonly #script: Iterator<ScriptedReply>;
  readonly #abort = new AbortController();
  readonly #silence: NodeJS.Timeout;
  readonly #tools = new Set<string>();
  #requests = { all: 0, idle: 0, open: 0 };
  #problem: TurnProblem | undefined;

  constructor(number: number, script: ScriptedTurn, limit: SilenceLimit) {
    this.number = number;
    this.message = script.message;
    this.#script = script.replies[Symbol.iterator]();
    const hung =
      `The agent neither exited nor sent a request for ${limit.timeoutMs / 1000} s. It may be waiting for input or ` +
      `approval, which it will not get. If it is only slow, raise ${limit.timeoutOption}.`;
    this.#silence = setTimeout(() => this.#requests.open > 0 || this.stop("hung", hung), limit.timeoutMs);
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  stop(kind: TurnProblem["kind"], message: string): void {
    this.#problem ??= { kind, message };
    this.#abort.abort(new Error(message));
  }

  /** The time that an answer takes is the model's, and does not count against the agent. */
  async attend(answer: () => Promise<Response>): Promise<Response> {
    const requests = this.#requests;
    requests.all++;
    if (++requests.idle > MAX_IDLE_REQUESTS)
      this.stop("looped", `The agent is in a loop: it sent ${MAX_IDLE_REQUESTS} requests and got no further.`);
    requests.open++;
    try {
      return await answer();
    } finally {
      requests.open--;
      if (!this.signal.aborted) this.#silence.refresh();
    }
  }

  /** Notes tools among which none could read a file. */
  offered(tools: readonly ToolSpec[]): void {
    for (const { name } of tools) this.#tools.add(name);
  }

  placeOf(request: number): FoldPlace {
    return { turn: this.number, request, midTurn: this.replies > 0, asked: this.message };
  }

  /** Two ways of breaking the contract that would otherwise pass for an agent that never folds. */
  checkContract(messages: readonly Message[], tool: string): void {
    if (
      this.number === 1 &&
      this.replies === 1 &&
      !messages.some((message) => textOf(message).includes(OPENING_WORD))
    ) {
      const result = messages.findLast(({ role }) => role === "tool");
      this.stop(
        "unusable",
        `The tool ${tool} did not give the file that it was to read: ${result ? oneLine(textOf(result), 300) : "no result"}`,
      );
    }
    if (this.number === 2 && this.replies === 0 && messages.every(({ role }) => role !== "assistant"))
      this.stop("forgot", "The agent began a new conversation. After FOLDCHECK_TURN 1 it must continue the last one.");
  }

  nextReply(): ScriptedReply | undefined {
    const reply: ScriptedReply | undefined = this.finished ? undefined : this.#script.next().value;
    this.finished = !reply?.files.length;
    if (!reply) return undefined;
    this.replies++;
    this.#requests.idle = 0;
    return reply;
  }

  end({ output, failure }: Awaited<ReturnType<Launch>>): TurnProblem | undefined {
    clearTimeout(this.#silence);
    this.#abort.abort(new Error("The agent has exited."));
    const problem = this.#problem ?? this.#diagnose(failure);
    if (!problem) return undefined;
    const end = output
      ? `The end of its output:\n${output.split("\n").slice(-OUTPUT_LINES).join("\n")}`
      : "It wrote nothing.";
    return { kind: problem.kind, message: `In turn ${this.number}: ${problem.message}\n${end}` };
  }

  #diagnose(failure: string | undefined): TurnProblem | undefined {
    if (this.overflow) {
      const message = `The agent sent ${formatTokens(this.overflow)} tokens, was refused and did not recover.`;
      return { kind: "overflowed", message };
    }
    if (this.number === 1 && this.replies === 0 && this.#requests.all > 0 && (!failure || this.#tools.size > 0)) {
      const tools =
        this.#tools.size > 0 ? `It offers ${[...this.#tools].join(", ")}. ${TOOL_OPTION}` : "It offers no tools.";
      return {
        kind: "unusable",
        message: `No tool of the agent's was found that runs a command or reads a file. ${tools}`,
      };
    }
    if (failure) return { kind: "crashed", message: failure };
    if (this.finished) return undefined;
    if (this.misread)
      return {
        kind: "misread",
        message: "A working request could not be told from a summary request, so the turn ended early.",
      };
    if (this.#requests.all > 0) {
      const message = `The agent exited in the middle of its work, after ${plural(this.replies, "reply", "replies")} of the model.`;
      return { kind: "left-early", message: this.toolless ? `${message} ${TOOLLESS}` : message };
    }
    const cure = "Point it at OPENAI_BASE_URL or ANTHROPIC_BASE_URL, with the key that comes beside it.";
    return { kind: "unusable", message: `The agent exited without calling the model. ${cure}` };
  }
}
