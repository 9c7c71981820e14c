import { alike } from "../../cache/predecessor.js";
import { type Exchange, findFold, holdsReply, PIECE, quotesSeveral, says } from "../../conversation/folds.js";
import { fullTextOf, type Message, systemPromptOf, textOf, toolCallsOf } from "../../conversation/message.js";
import { isCopy, sharedLength } from "./call.js";
import { mayShareSession, type Run } from "./runs.js";

/** How far back a summary's request, and the conversation that it summarised, are looked for. */
const RECENT_RUNS = 64;
const MOST_HOLDERS = 8;
const MOST_TRIED = 4;
const PIECES_TRIED = 4;
/** A shorter text is a marker, such as "[earlier messages omitted]". */
export const SHORTEST_SUMMARY = 200;

/** How a run goes on from an earlier one whose prompt it does not extend. */
export interface Link {
  from: Run;
  /** Missing where the history was only edited. `from` is among the summaries if its last call asked for one. */
  fold?: { summaries: Run[] };
}

const isWork = ({ role }: Message): boolean => role === "assistant" || role === "tool";
const isLone = ({ steps }: Run): boolean => steps.length === 1;

/** What ties a message to its conversation. A call keeps its id when it is edited, and stock phrases tie nothing. */
function tieOf(message: Message): Message | string | undefined {
  if (message.role === "assistant") return toolCallsOf(message)[0]?.id;
  return message;
}

export function exchangeOf(run: Run): Exchange & { run: Run } {
  const { system, reply } = run.last;
  return { run, messages: [...system, ...run.messages], reply: reply && textOf(reply) };
}

/** A few pieces of a run's last reply, which are enough to notice it in a later prompt. */
function piecesOf({ last: { reply } }: Run): string[] {
  const pieces = (reply && toolCallsOf(reply).length === 0 && textOf(reply).match(PIECE)) || [];
  const step = Math.ceil(pieces.length / PIECES_TRIED);
  return pieces.filter((_, index) => (pieces.length - 1 - index) % step === 0);
}

/** A prompt that holds a run's last reply went on from it, unless the model had said the same before. */
function holdsLastReply({ last: { reply }, messages }: Run, prompt: readonly Message[]): boolean {
  const holds = (list: readonly Message[]): boolean => list.some((message) => reply && isCopy(message, reply));
  return holds(prompt) && !holds(messages);
}

/** The last call may have asked for a summary under another prompt, and a summary may be added to the prompt. */
function isSameAgent({ steps }: Run, { first }: Run): boolean {
  const now = systemPromptOf(first.system);
  return steps.slice(-2).some(({ system }) => {
    const old = systemPromptOf(system);
    return old === now || alike(old, now) || (old !== "" && now.startsWith(old));
  });
}

/** Whether a lone request is the conversation's own next one, and not a side call that borrows its messages. */
function isNextTurn(from: Run, run: Run, hasSummary: boolean): boolean {
  const { first, messages } = run;
  const { last, messages: old } = from;
  if (last.tools && !first.tools) return false;
  if (!isSameAgent(from, run)) return hasSummary && holdsLastReply(from, messages);
  // A request for a summary quotes the conversation's replies, as the prompt after a fold quotes the summary.
  if (hasSummary) return Boolean(first.tools) || !quotesSeveral(exchangeOf(run), old);
  if (holdsLastReply(from, messages)) return true;
  return messages.includes(old.at(-1) as Message) || sharedLength(old, messages) > old.findLastIndex(isWork);
}

/** Finds the run that each run goes on from. A run has at most one successor, which starts after its end. */
class Linker {
  readonly links = new Map<Run, Link>();
  /** The runs that have a successor or wrote a summary. */
  private readonly used = new Set<Run>();
  private readonly holders = new Map<Message | string, Run[]>();
  private readonly recent: { run: Run; pieces: string[] }[] = [];

  ended(run: Run): void {
    for (const message of run.last.reply ? [...run.messages, run.last.reply] : run.messages) {
      const tie = tieOf(message);
      if (!tie) continue;
      const others = this.holders.get(tie)?.filter((other) => other !== run && !this.used.has(other)) ?? [];
      this.holders.set(tie, [run, ...others.slice(0, MOST_HOLDERS)]);
    }
    if (this.recent.push({ run, pieces: piecesOf(run) }) > RECENT_RUNS) this.recent.shift();
  }

  started(run: Run): void {
    const prompt = run.messages.slice(0, run.first.length);
    const open = (other: Run): boolean => !this.used.has(other) && mayShareSession(other.last, run.first);
    const recent = this.recent.filter((other) => open(other.run));
    // A fold that keeps nothing may repeat the summary of the fold before it.
    const hasWork = prompt.some(isWork);
    const isNew = (message: Message): boolean => message.role !== "tool" && !(hasWork && this.holders.has(message));
    const written = [...run.first.system, ...prompt].filter(isNew);
    const isNewSystem = !recent.some(({ run: { last } }) => last.system[0] === run.first.system[0]);
    const texts = written.filter(({ role }) => role !== "system" || isNewSystem).map(fullTextOf);
    const quoted = recent.filter(({ pieces }) => pieces.some((piece) => texts.some((text) => text.includes(piece))));
    const shared = new Map<Run, number>();
    for (const message of prompt) {
      for (const other of this.holders.get(tieOf(message) ?? "") ?? []) {
        if (open(other)) shared.set(other, (shared.get(other) ?? 0) + 1);
      }
    }
    const isSide = (other: Run): number => Number(isLone(other) && !this.links.has(other));
    const sharing = [...shared]
      .sort(([a, inA], [b, inB]) => isSide(a) - isSide(b) || inB - inA || b.last.order - a.last.order)
      .map(([other]) => other);
    // A fold that keeps nothing is tied to its conversation only by its summary, or by the session's id.
    const others = recent
      .map((other) => other.run)
      .filter((other) => !isSide(other) && (quoted.length > 0 || (other.last.session && run.first.session)))
      .reverse();
    const mayHoldSummary = quoted.length > 0 || texts.some(callsItselfSummary);
    if (!mayHoldSummary && !hasWork) return;
    const sides = recent.map((other) => other.run).filter(isSide);
    const tried = [...sharing.slice(0, MOST_TRIED), ...(mayHoldSummary ? others.slice(0, MOST_TRIED * 4) : [])];
    for (const from of new Set(tried)) {
      const since = sides.filter(
        (side) =>
          side !== from &&
          side.first.order > (quoted.some((other) => other.run === side) ? from.first : from.last).order,
      );
      const link = linkTo(from, run, { since, written, shares: shared.has(from) });
      if (!link) continue;
      this.links.set(run, link);
      for (const used of [from, ...(link.fold?.summaries ?? [])]) this.used.add(used);
      return;
    }
  }
}

function callsItselfSummary(text: string): boolean {
  return text.length >= SHORTEST_SUMMARY && /\bsummary\b/i.test(text.slice(0, SHORTEST_SUMMARY));
}

/** A summary is passed on without the question that asked for it, which a quotation of the conversation has. */
function holdsAnswerAlone(written: readonly Message[], from: Run): boolean {
  const question = textOf(from.messages.at(-1) as Message);
  return holdsReply(written, [exchangeOf(from)]) && !written.some((message) => says(message, question));
}

function linkTo(
  from: Run,
  run: Run,
  { since, written, shares }: { since: readonly Run[]; written: readonly Message[]; shares: boolean },
): Link | undefined {
  const prompt = run.messages.slice(0, run.first.length);
  const goesOn = shares && prompt.some(isWork);
  const answered = from.messages.findLastIndex(isWork) + 1;
  const previous = exchangeOf(from);
  // Where all that the model had answered still stands, there is no fold to look for.
  const found =
    sharedLength(from.messages, prompt) < answered &&
    findFold(previous, [...run.first.system, ...prompt], { since: since.map(exchangeOf) });
  if (!found) return goesOn && (!isLone(run) || isNextTurn(from, run, false)) ? { from } : undefined;
  const apart = found.summaries.filter((summary) => summary !== previous);
  const { reply, purpose } = from.last;
  const askedLast =
    purpose === "summary" ||
    (apart.length === 0 &&
      found.summaries.length > 0 &&
      (!reply || holdsAnswerAlone(written, from)) &&
      isSameAgent(from, run));
  const summaries = askedLast ? [previous, ...apart] : apart;
  const hasSummary = purpose === "summary" || holdsReply(written, summaries);
  const isKnown = shares || (from.last.session !== undefined && from.last.session === run.first.session);
  const isFold =
    hasSummary ||
    (goesOn && (!found.mayBeRewind || holdsLastReply(from, prompt))) ||
    (isKnown &&
      written.some((one) => one.role === "user" && !from.messages.includes(one) && callsItselfSummary(one.content)));
  if (!isFold || (isLone(run) && !isNextTurn(from, run, hasSummary))) return undefined;
  return { from, fold: { summaries: summaries.map((summary) => summary.run) } };
}

/** The link of each run that goes on from another. `runs` are in the order of their first calls. */
export function linkRuns(runs: readonly Run[]): Map<Run, Link> {
  const linker = new Linker();
  const byEnd = runs.toSorted((a, b) => b.last.order - a.last.order);
  for (const run of runs) {
    while ((byEnd.at(-1) as Run).last.order < run.first.order) linker.ended(byEnd.pop() as Run);
    linker.started(run);
  }
  return linker.links;
}
