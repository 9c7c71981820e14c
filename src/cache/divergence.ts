import { commonStart } from "../strings.js";
import { type Segment, tokensOf } from "./prompt.js";

/** A block of a prompt, with its place in the request's body. */
export interface PlacedBlock extends Segment {
  /** Such as `messages[2].content[0]`. */
  path: string;
  /** The same place as indexes into `messages` or `input`, and into that message's content. */
  message?: number;
  block?: number;
  text: string;
  /** A setting, a tool or the system prompt: what stands before the conversation. */
  head?: boolean;
}

export type ChangeCause =
  "system-changed" | "tools-changed" | "history-rewritten" | "reasoning-dropped" | "setting-changed";

/** Where two requests first differ. */
export interface Place {
  /** In the later request's body, such as `messages[2].content[0]`; in the earlier one's if the block is gone. */
  path: string;
  message?: number;
  block?: number;
  /** In characters, within the block's text. */
  offset: number;
  /** The text around the offset in each request, or null where that request has no such block. */
  before: string | null;
  after: string | null;
}

export interface Divergence {
  cause: ChangeCause;
  place: Place;
  /** The position of the first differing block, in both prompts. */
  index: number;
}

const EXCERPT_RADIUS = 40;

/** The share of `b` that `a` also starts or ends with. */
export function likeness(a: string, b: string): number {
  const start = commonStart(a, b);
  const most = Math.min(a.length, b.length) - start;
  let end = 0;
  while (end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return b === "" ? 0 : (start + end) / b.length;
}

/** How many leading blocks two prompts share. */
export function sharedBlocks(before: readonly Segment[], after: readonly Segment[]): number {
  const first = before.findIndex((block, index) => block.key !== after[index]?.key);
  return first === -1 ? before.length : first;
}

function excerpt(text: string, offset: number): string {
  const start = Math.max(0, offset - EXCERPT_RADIUS);
  const end = offset + EXCERPT_RADIUS;
  return `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
}

function placeOf(old: PlacedBlock | undefined, now: PlacedBlock | undefined): Place {
  const { path, message, block } = (now ?? old) as PlacedBlock;
  const offset = old && now ? commonStart(old.text, now.text) : 0;
  const [before = null, after = null] = [old, now].map((side) => side && excerpt(side.text, offset));
  return { path, message, block, offset, before, after };
}

/** Why `after` does not go on from `before`, or nothing if one of them begins with the other. */
export function findDivergence(before: readonly PlacedBlock[], after: readonly PlacedBlock[]): Divergence | undefined {
  const index = sharedBlocks(before, after);
  const old = before[index];
  const now = after[index];
  if (!old || !now) return undefined;
  const sections = [
    ["tools", "tools-changed"],
    ["system", "system-changed"],
    ["setting", "setting-changed"],
  ] as const;
  for (const [kind, cause] of sections) {
    const [a, b] = [old, now].map((side) => (side.head && side.kind === kind ? side : undefined));
    if (a || b) return { cause, place: placeOf(a, b), index };
  }
  const afterReasoning = before.slice(index).find((block) => block.kind !== "reasoning");
  if (old.kind === "reasoning" && afterReasoning?.key === now.key)
    return { cause: "reasoning-dropped", place: placeOf(old, undefined), index };
  return { cause: "history-rewritten", place: placeOf(old, now), index };
}

/** The tokens of those blocks of `after` that `before` also holds, wherever they stand. */
export function tokensInCommon(before: readonly Segment[], after: readonly Segment[]): number {
  const unmatched = new Map<string, number>();
  for (const { key } of before) unmatched.set(key, (unmatched.get(key) ?? 0) + 1);
  let tokens = 0;
  for (const block of after) {
    const left = unmatched.get(block.key) ?? 0;
    if (left === 0) continue;
    unmatched.set(block.key, left - 1);
    tokens += block.tokens;
  }
  return tokens;
}

/** How much of `after` was sent before: its head, the messages that recur, and what is left of an edited one. */
export function resentTokens(before: readonly PlacedBlock[], after: readonly PlacedBlock[]): number {
  const head = (blocks: readonly PlacedBlock[]): number => tokensOf(blocks.filter((block) => block.head));
  const [old = [], now = []] = [before, after].map((blocks) => blocks.filter((block) => !block.head));
  const first = sharedBlocks(old, now);
  const [was, edited] = [old[first], now[first]];
  const isEdit = was && edited && was.kind === edited.kind && old.every(({ key }) => key !== edited.key);
  const unedited = isEdit ? Math.floor(edited.tokens * likeness(was.text, edited.text)) : 0;
  return Math.min(head(before), head(after)) + tokensInCommon(old, now) + unedited;
}
