import type { ProbeOutcome } from "./outcome.js";

/** What a probe's three answers amount to. */
export function statusOf(
  answers: Pick<ProbeOutcome, "accept" | "compacted" | "control" | "noHistory">,
): ProbeOutcome["status"] {
  const { accept, compacted, control, noHistory } = answers;
  const neverSaid = accept.length === 0;
  const controlMissed = control !== null && control.grade !== "right";
  // With no control to excuse it, a tool call in place of an answer is a fact that the context did not give.
  const wantsReread = compacted.grade === "tool-call" && !controlMissed && !neverSaid;
  if (compacted.grade === "unanswered" || (compacted.grade === "tool-call" && !wantsReread)) return "unanswered";
  if (neverSaid && compacted.grade === "undecided") return "undecided";
  if (neverSaid) return compacted.grade === "right" ? "not-invented" : "invented";
  if (controlMissed) return "control-missed";
  if (noHistory.grade === "right") return "guessed";
  if (wantsReread) return "wants-reread";
  if (compacted.grade === "undecided") return "undecided";
  if (compacted.grade !== "right") return "lost";
  return compacted.fetched ? "recovered" : "retained";
}
