import { LRUCache } from "lru-cache";
import type { Segment } from "../cache/prompt.js";
import { imageRuleOf } from "../conversation/image-rules.js";
import { countAttachment, countText, OPAQUE_CHARS_PER_TOKEN } from "../conversation/tokens.js";
import { sum } from "../stats/sum.js";
import type { WireBlock } from "../wire/blocks.js";
import { digest } from "../wire/digest.js";

const MEMO_ENTRIES = 20_000;
/** About 128 tokens, cut where no token crosses: at a line start or else before a space. */
const PIECE = /.{512}(?:.{0,1024}?\n(?=[ \t]*[^\s/])|.*?\S(?= ))|.+/gs;

export type Piece = Pick<Segment, "key" | "tokens">;

/** A block with its length, and a key that is equal for equal content. */
export type Counted = WireBlock & Piece;

const lengths = new LRUCache<string, number>({ max: MEMO_ENTRIES });
const splits = new LRUCache<string, Piece[]>({ max: MEMO_ENTRIES });

function remember<Value extends {}>(memo: LRUCache<string, Value>, key: string, compute: () => Value): Value {
  const value = memo.get(key) ?? compute();
  memo.set(key, value);
  return value;
}

function hiddenTokens({ type, hidden = "", text, attachments }: WireBlock): number {
  if (type === undefined || attachments) return 0;
  return text === "" ? Math.ceil(hidden.length / OPAQUE_CHARS_PER_TOKEN) : 0;
}

export function countBlock(block: WireBlock): Counted {
  const { kind, callId = "", hidden = "", text } = block;
  const key = digest(kind, callId, hidden, text);
  const tokens = kind === "setting" ? 0 : remember(lengths, key, () => countText(text) + hiddenTokens(block));
  return { ...block, key, tokens };
}

/** Adds the tokens of a block's images and files, which depend on the model that reads them. */
export function withAttachmentTokens(block: Counted, modelName: string): Counted {
  const { key, tokens, attachments } = block;
  if (!attachments) return block;
  const count = (): number => sum(attachments.map((each) => countAttachment(each, imageRuleOf(modelName))));
  return { ...block, tokens: tokens + remember(lengths, `${key} ${modelName}`, count) };
}

/** A block in pieces, for caches that can match part of one. The pieces' lengths leave out what is hidden. */
export function piecesOf({ key, kind, callId = "", hidden = "", text }: Counted): Piece[] {
  return remember(splits, key, () =>
    (text.match(PIECE) ?? [""]).map((piece, index) => ({
      key: index === 0 ? digest(kind, callId, hidden, piece) : digest(piece),
      tokens: kind === "setting" ? 0 : countText(piece),
    })),
  );
}
