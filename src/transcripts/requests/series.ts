import { partsOf, systemPromptOf } from "../../conversation/message.js";
import { groupBy } from "../../group.js";
import { plural } from "../../text/format.js";
import { attachReply } from "../api-usage.js";
import type { History, LogEntry } from "../log.js";
import type { Reading } from "../reading.js";
import type { Call } from "./call.js";
import { Conversation } from "./conversation.js";
import { type Link, linkRuns } from "./links.js";
import { type Run, Runs } from "./runs.js";

type Ordered = Omit<Call, "messages"> & { order: number };

/** The calls that one log is billed for, and those of them that are its conversation. */
interface Bundle {
  calls: Ordered[];
  entries: LogEntry[];
  missing?: string;
}

const groupOf = ({ session, trace }: Ordered): string | undefined => session ?? trace;

/** Each conversation's runs, with the link that leads to each. */
function chainsOf(runs: readonly Run[]): { run: Run; link: Link | undefined }[][] {
  const links = linkRuns(runs);
  const summaries = new Set(
    [...links.values()].flatMap(({ from, fold }) => fold?.summaries.filter((run) => run !== from) ?? []),
  );
  const chains = new Map<Run, { run: Run; link: Link | undefined }[]>();
  for (const run of runs.filter((one) => !summaries.has(one))) {
    const link = links.get(run);
    const chain = (link && chains.get(link.from)) ?? [];
    chain.push({ run, link });
    chains.set(run, chain);
  }
  return [...new Set(chains.values())];
}

/**
 * Turns the calls of a file, in the order sent, into one log for each conversation. Every call is billed in exactly
 * one of them.
 */
export class Series {
  private readonly runs = new Runs();
  private readonly withoutMessages: Ordered[] = [];
  private readonly asides: Ordered[] = [];
  private count = 0;

  constructor(
    private readonly reading: Reading,
    private readonly format: string,
  ) {
    reading.marksPrunes = true;
  }

  add(call: Call): void {
    const order = this.count++;
    if (call.purpose === "aside") this.asides.push({ ...call, order });
    else if (call.messages) this.runs.add(call, order);
    else this.withoutMessages.push({ ...call, order });
  }

  /** `remedy` says how the producer is made to record messages. */
  finish(remedy: string): History[] {
    const { format, withoutMessages, count } = this;
    if (withoutMessages.length > 0) {
      const calls = `${withoutMessages.length} of ${plural(count, "call")}`;
      this.reading.damaged(
        `the messages of ${calls} are missing, so those are billed and show no compaction. ${remedy}`,
      );
    }
    const bundles = [...this.conversations(), ...this.groups(`its messages are missing. ${remedy}`)];
    if (bundles.length === 0) bundles.push({ calls: [], entries: [] });
    bundles.sort((a, b) => (a.calls[0]?.order ?? 0) - (b.calls[0]?.order ?? 0));
    this.billAsides(bundles);
    return bundles.map(({ calls, entries, missing }) => {
      return { format, entries, missing, requests: calls.flatMap(({ bill }) => bill.requests) };
    });
  }

  private conversations(): Bundle[] {
    const chains = chainsOf(this.runs.all);
    const loneRunOf = ([first, second]: (typeof chains)[number]): Run | undefined =>
      !second && first?.run.steps.length === 1 ? first.run : undefined;
    const long = chains.filter((chain) => !loneRunOf(chain));
    const prompts = new Set(long.flat().map(({ run }) => systemPromptOf(run.first.system)));
    const incomplete = new Set(this.withoutMessages.flatMap((call) => groupOf(call) ?? []));
    return chains.flatMap((chain): Bundle[] => {
      const lone = loneRunOf(chain)?.first;
      if (lone && incomplete.has(groupOf(lone) ?? "")) {
        this.withoutMessages.push(lone);
        return [];
      }
      // A request that stands alone, with no tools and a prompt of its own, asks for a title or the like.
      if (lone && long.length > 0 && !lone.tools && !prompts.has(systemPromptOf(lone.system))) {
        this.asides.push(lone);
        return [];
      }
      const conversation = new Conversation(this.reading);
      for (const { run, link } of chain) conversation.add(run, link);
      const calls = chain.flatMap(({ run, link }) => [
        ...(link?.fold?.summaries.flatMap((summary) => (summary === link.from ? [] : summary.steps)) ?? []),
        ...run.steps,
      ]);
      return [{ calls, entries: conversation.finish() }];
    });
  }

  /** Without messages, only the id of a session or trace tells conversations apart. */
  private groups(missing: string): Bundle[] {
    const sorted = this.withoutMessages.sort((a, b) => a.order - b.order);
    const groups = [...groupBy(sorted, (call) => groupOf(call) ?? call.order).values()];
    const bundle = (calls: Ordered[], isSeries: boolean): Bundle => {
      const entries = calls.map(({ line, reply, bill }) => {
        const turn = this.reading.turn(line, reply ? partsOf(reply) : []);
        // Calls that have nothing to do with each other would show cache misses that never were.
        if (isSeries) attachReply(turn, bill);
        return turn;
      });
      return { calls, entries, missing };
    };
    const unrelated = groups.filter(({ length }) => length === 1).flat();
    return [
      ...groups.filter(({ length }) => length > 1).map((calls) => bundle(calls, true)),
      ...(unrelated.length > 0 ? [bundle(unrelated, false)] : []),
    ];
  }

  /** A side call goes to the conversation of its session or trace, or else to the one that last made a call. */
  private billAsides(bundles: readonly Bundle[]): void {
    const owned = bundles.flatMap((bundle) => bundle.calls.map((call) => ({ call, bundle })));
    const byGroup = new Map(owned.map(({ call, bundle }) => [groupOf(call), bundle]));
    byGroup.delete(undefined);
    const byOrder = new Map(owned.map(({ call, bundle }) => [call.order, bundle]));
    const asides = new Map(this.asides.map((call) => [call.order, call]));
    let latest = bundles[0] as Bundle;
    for (let order = 0; order < this.count; order++) {
      latest = byOrder.get(order) ?? latest;
      const call = asides.get(order);
      if (call) (byGroup.get(groupOf(call)) ?? latest).calls.push(call);
    }
  }
}
