import { holdsReply } from "../../conversation/folds.js";
import { fullTextOf, type Message, partsOf } from "../../conversation/message.js";
import { addUsage, NO_USAGE, promptTokens } from "../../models/usage.js";
import { sum } from "../../stats/sum.js";
import { attachReply } from "../api-usage.js";
import type { Compaction, LogEntry, LoggedTurn, Request, Said } from "../log.js";
import type { Reading } from "../reading.js";
import { type Call, replyAt } from "./call.js";
import { carriedOver } from "./carried.js";
import { differenceOf } from "./difference.js";
import { exchangeOf, type Link, SHORTEST_SUMMARY } from "./links.js";
import type { Run, Step } from "./runs.js";

/** The calls that wrote a summary, as one. */
function summed(requests: readonly Request[]): Request | undefined {
  const [first] = requests;
  if (!first || requests.length === 1) return first;
  const usage = requests.reduce((total, request) => addUsage(total, request.usage), NO_USAGE);
  const costs = requests.flatMap(({ cost }) => (typeof cost === "number" ? cost : []));
  const cost = costs.length === requests.length ? sum(costs) : undefined;
  return { ...first, usage, cost, prompt: promptTokens(usage) / requests.length };
}

/** Turns the runs of one conversation into the entries of a log. */
export class Conversation {
  readonly entries: LogEntry[] = [];
  /** The entry of each message of the latest prompt. */
  private context: Said[] = [];
  /** The latest call. It becomes a turn once the next prompt shows what the application kept of its reply. */
  private pending: { step: Step; found: Call["found"] } | undefined;
  private previous: Step | undefined;
  private lastSummary: Said[] = [];
  private awaitsPrompt = true;

  constructor(private readonly reading: Reading) {}

  add(run: Run, link: Link | undefined): void {
    for (const step of run.steps) {
      const messages = run.messages.slice(step === run.first ? 0 : this.context.length, step.length);
      const from = step === run.first ? link?.from : undefined;
      if (step !== run.first) this.append(messages, step.line);
      else if (link) this.relink(link, messages, step);
      else this.open(messages, step);
      const edited = from && !link?.fold ? ([from.messages, messages] as const) : undefined;
      const seen = this.previous && differenceOf(this.previous, step, edited);
      this.pending = { step, found: step.found?.change === "unchanged" ? (seen ?? step.found) : (step.found ?? seen) };
    }
  }

  finish(): LogEntry[] {
    this.settle([]);
    return this.entries;
  }

  /** The history of a first request was said before the log began, so it is not counted. */
  private open(messages: readonly Message[], { system, line }: Step): void {
    for (const message of system) this.entries.push(this.reading.said(message, line));
    const said = messages.findLastIndex(({ role }) => role === "assistant" || role === "tool") + 1;
    for (const message of messages.slice(0, said)) this.keep(this.reading.inherited(this.reading.said(message, line)));
    this.append(messages.slice(said), line);
  }

  private keep(entry: Said): void {
    this.entries.push(entry);
    this.context.push(entry);
  }

  private settle(copy: readonly Message[]): LoggedTurn | undefined {
    if (!this.pending) return undefined;
    const { step, found } = this.pending;
    const turn = this.reading.turn(step.line, (copy.length > 0 || !step.reply ? copy : [step.reply]).flatMap(partsOf));
    turn.change = found?.change;
    if (found?.place) turn.difference = found.place;
    attachReply(turn, step.bill);
    this.entries.push(turn);
    this.pending = undefined;
    this.previous = step;
    this.awaitsPrompt = turn.calls === 0;
    return turn;
  }

  private append(messages: readonly Message[], line: number): void {
    const copy = this.pending ? replyAt(messages, 0) : [];
    const turn = this.settle(copy);
    if (turn) this.context.push(...copy.map(() => turn));
    for (const message of messages.slice(copy.length)) {
      const entry = this.reading.said(message, line);
      if (entry.kind === "prompt" && !this.awaitsPrompt) entry.kind = "injected";
      if (entry.kind === "prompt") this.awaitsPrompt = false;
      this.keep(entry.kind === "turn" ? this.reading.inherited(entry) : entry);
    }
  }

  /** The latest call was a request for a summary, or another whose reply was thrown away. It is billed, and no turn. */
  private abandon(): void {
    this.pending = undefined;
    const question = this.context.at(-1);
    if (question?.kind !== "prompt") return;
    question.kind = "injected";
    this.awaitsPrompt = true;
  }

  private relink({ from, fold }: Link, messages: readonly Message[], step: Step): void {
    const { line } = step;
    const [old, held] = [from.messages, this.context];
    const askedLast = fold?.summaries.includes(from);
    const { origins, hasReply } = carriedOver(old, messages, from.last.reply);
    const kept = new Set(origins);
    if (askedLast || (!fold && !hasReply)) {
      if (kept.has(old.length - 1)) this.pending = undefined;
      else this.abandon();
    }
    const losesReply = old.some(({ role }, index) => role === "assistant" && !kept.has(index));
    const cleared = origins.flatMap((origin, index) => {
      const message = messages[index];
      return message?.role === "tool" && origin !== undefined && old[origin] !== message ? message.toolCallId : [];
    });
    if (fold && (fold.summaries.length > 0 || losesReply || cleared.length === 0)) {
      this.compact({ from, fold }, messages, { origins, hasReply: hasReply && !askedLast }, step);
      return;
    }
    this.context = origins.map((origin, index) => {
      const message = messages[index] as Message;
      // An application may take a reminder out of the user's message, which is then still the same message.
      const place = origin ?? (!kept.has(index) && old[index]?.role === message.role ? index : -1);
      return held[place] ?? this.reading.inherited(this.reading.said(message, line));
    });
    const staying = new Set(this.context);
    const gone = held.filter((entry) => !staying.has(entry));
    this.append(messages.slice(origins.length), line);
    for (const target of gone) {
      if (target.kind === "prompt" && target === held.at(-1)) target.kind = "injected";
      this.entries.push({ kind: "edit", line, target, replacement: undefined });
    }
    if (fold) this.entries.push({ kind: "prune", line, callIds: cleared, savedTokens: undefined, inferred: true });
  }

  private compact(
    { from, fold: { summaries } }: Required<Link>,
    messages: readonly Message[],
    { origins, hasReply }: ReturnType<typeof carriedOver>,
    { line, system, bill }: Step,
  ): void {
    const [held, summary]: [Said[], Said[]] = [this.context, []];
    const exchanges = summaries.map(exchangeOf);
    const { lastSummary } = this;
    this.lastSummary = summary;
    const written = (message: Message): Said => {
      const entry = this.reading.input("injected", line, fullTextOf(message));
      summary.push(entry);
      return entry;
    };
    this.context = origins.map((origin, index) => {
      const message = messages[index] as Message;
      if (origin === undefined) return written(message);
      // A summary can come out the same as the one before.
      if (lastSummary.includes(held[origin] as Said) && holdsReply([message], exchanges)) return written(message);
      return from.messages[origin] === message ? (held[origin] as Said) : this.reading.said(message, line);
    });
    // The reply and its results came before the fold, and a new message of the user's comes after it.
    const added = messages.slice(origins.length);
    const firstOfUser = added.findIndex(({ role }) => role !== "assistant" && role !== "tool");
    const round = hasReply ? added.splice(0, firstOfUser === -1 ? added.length : firstOfUser) : [];
    this.append(round, line);
    const inSystem = system.filter(
      (message) => !from.last.system.includes(message) && holdsReply([message], exchanges),
    );
    if (summary.length === 0 && inSystem.length === 0) {
      const end = added.findIndex((message) => holdsReply([message], exchanges)) + 1 || Number(!hasReply);
      this.context.push(...added.splice(0, end).map(written));
    }
    const context = [...inSystem.map(written), ...new Set(this.context)];
    const calls = summaries.map(({ last }) => last);
    // A fold that only drops messages has no call to estimate.
    const free = calls.length === 0 && sum(summary.map(({ chars }) => chars)) < SHORTEST_SUMMARY;
    const request = free
      ? { model: bill.request?.model ?? "unknown", at: bill.request?.at, usage: NO_USAGE }
      : summed(calls.flatMap((call) => call.bill.requests));
    const compaction: Compaction = { kind: "compaction", line, summary, context, request, inferred: true };
    compaction.waitSeconds = waitFor(calls);
    this.entries.push(compaction);
    this.append(added, line);
  }
}

/** From the start of the first call to the end of the last, since some run side by side. */
function waitFor(calls: readonly Step[]): number | undefined {
  const spans = calls.flatMap(({ bill, seconds }) => {
    const at = bill.requests[0]?.at;
    return at === undefined || seconds === undefined ? [] : [{ start: at / 1000, end: at / 1000 + seconds }];
  });
  if (spans.length === 0) return undefined;
  return Math.max(...spans.map(({ end }) => end)) - Math.min(...spans.map(({ start }) => start));
}
