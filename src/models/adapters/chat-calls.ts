import { createHash } from "node:crypto";

/** A streamed part of a tool call, or a call as far as its parts have come. */
export interface CallPiece {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | null };
  extra_content?: unknown;
}

function isWholeJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Kimi leaves the index out. Gemini leaves out the id too, or gives parallel calls one index. */
function continues(call: CallPiece, piece: CallPiece): boolean {
  if (piece.id && piece.id === call.id) return true;
  if (!piece.function?.name || !call.function?.name) return piece.index != null || !piece.id;
  // Some servers repeat the name on each piece, so a name starts a call only once the last one is whole.
  const sofar = call.function.arguments ?? "";
  const repeated = piece.function.name === call.function.name && (piece.index != null || !piece.id);
  return repeated && !((piece.id || piece.function.arguments) && isWholeJson(sofar));
}

export function addCallPiece(calls: CallPiece[], piece: CallPiece): void {
  const { index, id } = piece;
  const last =
    index == null
      ? (calls.find((call) => id && call.id === id) ?? calls.at(-1))
      : calls.findLast((call) => call.index === index);
  const call =
    last && continues(last, piece) ? last : { index, id: id ?? (last || index == null ? id : `call_${index}`) };
  if (call !== last) calls.push(call);
  const { function: sofar, extra_content }: CallPiece = call;
  Object.assign(call, {
    function: {
      name: sofar?.name || (piece.function?.name ?? ""),
      arguments: (sofar?.arguments ?? "") + (piece.function?.arguments ?? ""),
    },
    extra_content: extra_content ?? piece.extra_content,
  });
}

export function madeUpId(index: number, reply: unknown): string {
  return `call_${createHash("sha1").update(JSON.stringify(reply)).digest("hex").slice(0, 12)}_${index}`;
}
