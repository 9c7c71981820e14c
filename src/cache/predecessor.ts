import { findDivergence, likeness, type PlacedBlock, sharedBlocks, tokensInCommon } from "./divergence.js";

const ALIKE = 0.5;

/** Whether two texts are much the same, as a prompt is with another time in it. */
export function alike(a: string, b = ""): boolean {
  return Math.min(likeness(a, b), likeness(b, a)) >= ALIKE;
}

/** The blocks that tell one conversation from another. A model's stock phrases do not. */
function telling(blocks: readonly PlacedBlock[]): PlacedBlock[] {
  return blocks.filter(({ head, kind }) => !head && kind !== "assistant" && kind !== "reasoning");
}

function openings(blocks: readonly PlacedBlock[]): string[] {
  const system = blocks.filter(({ head, kind }) => head && kind === "system");
  return [system.map(({ text }) => text).join("\n"), telling(blocks)[0]?.text ?? ""];
}

function opensAlike(before: readonly PlacedBlock[], after: readonly PlacedBlock[]): boolean {
  const old = openings(before);
  return openings(after).some((text, index) => alike(text, old[index]));
}

/** A request for a title or the like has a prompt of its own, and shares no more than what the user wrote. */
function isAside(before: readonly PlacedBlock[], after: readonly PlacedBlock[]): boolean {
  const [[old = ""], [now = ""]] = [openings(before), openings(after)];
  if (old === now || alike(old, now)) return false;
  const of = (blocks: readonly PlacedBlock[], ...kinds: PlacedBlock["kind"][]): PlacedBlock[] =>
    blocks.filter(({ kind }) => kinds.includes(kind));
  const work = (blocks: readonly PlacedBlock[]): PlacedBlock[] => of(blocks, "assistant", "tool-call", "tool-result");
  const sameTools = tokensInCommon(of(before, "tools"), of(after, "tools")) > 0;
  return !sameTools && tokensInCommon(work(before), work(after)) === 0;
}

/**
 * The earlier request that `blocks` goes on from, among requests of any number of conversations, oldest first.
 * It is the one with the most messages in common, or failing that one that opens in much the same way.
 */
export function findPredecessor<Earlier extends { blocks: readonly PlacedBlock[] }>(
  earlier: readonly Earlier[],
  blocks: readonly PlacedBlock[],
): Earlier | undefined {
  const own = telling(blocks);
  const ranked = earlier
    .filter((request) => !isAside(request.blocks, blocks))
    .toReversed()
    .map((request) => ({
      request,
      overlap: tokensInCommon(telling(request.blocks), own),
      shared: sharedBlocks(request.blocks, blocks),
    }))
    .sort((a, b) => b.overlap - a.overlap || b.shared - a.shared);
  const [best] = ranked;
  if (!best?.overlap) return ranked.find(({ request }) => opensAlike(request.blocks, blocks))?.request;

  // The closest request may be a side call, such as a summary without tools. Then the turn before it tells the cause.
  const rewrites = ({ request }: typeof best): boolean =>
    findDivergence(request.blocks, blocks)?.cause === "history-rewritten";
  const headChanged = blocks[best.shared]?.head && findDivergence(best.request.blocks, blocks);
  const turn = headChanged && ranked.find((other) => other.overlap >= best.overlap * ALIKE && rewrites(other));
  return (turn || best).request;
}
