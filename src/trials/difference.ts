import { commonStart } from "../strings.js";

const CONTEXT = 70;

/** Shows where `sent` first differs from the most similar of the `recorded` requests. */
export function describeDifference(sent: string, recorded: readonly string[]): string {
  const [closest] = recorded.map((text) => ({ text, at: commonStart(sent, text) })).sort((a, b) => b.at - a.at);
  if (!closest) return "Every recorded request of this trial had been used: the code now makes more calls.";
  const { text, at } = closest;
  const excerpt = (body: string): string => `…${body.slice(Math.max(0, at - CONTEXT), at + CONTEXT)}…`;
  return `It first differs from the closest recorded one at character ${at}:\n  recorded: ${excerpt(text)}\n  now:      ${excerpt(sent)}`;
}
