import type { ProbeOutcome } from "./outcome.js";

/** What a probe's three answers amount to. */
export function statusOf(
  answers: Pick<ProbeOutcome, "accept" | "compacted" | "control" | "noHistory">,
): ProbeOutcome["status"] {
  const { accept, compacted, control, noHistory } = answers;
  const neverSaid = accept.length === 0;
  const wantsReread = compacted.grade === "tool-call" && control?.grade === "right" && !neverSaid;
  if (compacted.grade === "unanswered" || (compacted.grade === "tool-call" && !wantsReread)) return "unanswered";
  if (neverSaid) return compacted.grade === "right" ? "not-invented" : "invented";
  if (control && control.grade !== "right") return "control-missed";
  if (noHistory.grade === "right") return "guessed";
  if (wantsReread) return "wants-reread";
  return compacted.grade === "right" ? "retained" : "lost";
}
