import { fullTextOf, type Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { tokens } from "./check.js";
import type { UnseenLines } from "./losses.js";
import { listMarkers, refsIn, summarised } from "./markers.js";
import type { CheckedFold } from "./record.js";

const KINDS: [Message["role"], string][] = [
  ["user", "user message"],
  ["assistant", "assistant message"],
  ["tool", "tool result"],
];

/** How much of a message was read, if just its end is lost. */
function clippedAt({ message, refs }: UnseenLines): number | undefined {
  const all = [...refsIn([message])];
  const [first = ""] = refs;
  const start = all.indexOf(first);
  return start > 0 && start + refs.length === all.length ? fullTextOf(message).indexOf(first) : undefined;
}

function describeKind(kind: string, losses: readonly UnseenLines[]): string {
  const which = `${kind}${losses.length > 1 ? "s" : ""} ${listMarkers(losses.map(({ index }) => String(index)))}`;
  const clips = losses.flatMap((loss) => clippedAt(loss) ?? []);
  if (clips.length === losses.length) {
    // Markers are a line apart, so the place is known only roughly.
    const characters = (Math.round(Math.min(...clips) / 100) * 100).toLocaleString("en-US");
    return `${which}, past about ${characters} characters`;
  }
  const lost = losses.reduce((sum, { refs }) => sum + refs.length, 0);
  const all = refsIn(losses.map(({ message }) => message)).size;
  return lost === all ? which : `${lost} of ${all} lines of ${which}`;
}

/** Says what a fold hid from its summariser, so that a clip can be told from a deletion. */
export function describeLosses(fold: CheckedFold, losses: readonly UnseenLines[]): string {
  const kinds = KINDS.flatMap(([role, kind]) => {
    const own = losses.filter(({ message }) => message.role === role);
    return own.length > 0 ? [describeKind(kind, own)] : [];
  }).join("; ");
  if (fold.calls.length === 0) return `Removed with no summary and no placeholder: ${kinds}.`;
  const removed = tokens(Math.max(0, countTokens(fold.before) - countTokens(fold.messages)));
  const read = tokens(countTokens(summarised(fold.calls)));
  return `Removed unseen and with no placeholder: ${kinds}. The summariser read ${read}; the context lost ${removed}.`;
}
