import { commonStart } from "../strings.js";
import { suggestMasks } from "./suggest-masks.js";

const CONTEXT = 70;

/** Shows where `sent` first differs from the most similar of the `recorded` requests. */
export function describeDifference(sent: string, recorded: readonly string[]): string {
  const [closest] = recorded.map((text) => ({ text, at: commonStart(sent, text) })).sort((a, b) => b.at - a.at);
  if (!closest) return "Every recorded request of this trial had been used: the code now makes more calls.";
  const { text, at } = closest;
  const excerpt = (body: string): string => `…${body.slice(Math.max(0, at - CONTEXT), at + CONTEXT)}…`;
  const masks = suggestMasks(sent, text);
  const cure =
    masks.length > 0 ? `\nIf that differs in every run, give the scenario the option masks: [${masks.join(", ")}]` : "";
  return `It first differs from the closest recorded one at character ${at}:\n  recorded: ${excerpt(text)}\n  now:      ${excerpt(sent)}${cure}`;
}
