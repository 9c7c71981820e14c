import { type Message, textOf, toolCallsOf } from "../conversation/message.js";
import { countMessage, countTokens } from "../conversation/tokens.js";
import { tokens } from "./check.js";
import { type CheckedFold, happened } from "./record.js";

const EDGE = 6;
const EXCERPT = 44;

function line(message: Message, index: number): string {
  const calls = toolCallsOf(message).map(({ id }) => id);
  const text = textOf(message);
  const excerpt =
    JSON.stringify(text.slice(0, EXCERPT).replace(/[\ud800-\udbff]$/, "")) + (text.length > EXCERPT ? "..." : "");
  const label =
    message.role === "tool" ? `${message.isError ? "failed " : ""}result of ${message.toolCallId}` : message.role;
  const content = calls.length > 0 ? `calls ${calls.join(", ")}` : excerpt;
  return `  ${String(index).padStart(2)} ${label}: ${content} (${tokens(countMessage(message))})`;
}

function list(heading: string, messages: readonly Message[]): string[] {
  const lines = messages.map(line);
  const hidden = lines.length - 2 * EDGE;
  if (hidden > 1) lines.splice(EDGE, hidden, `     ${hidden} more messages`);
  return [`${heading} (${tokens(countTokens(messages))}):`, ...lines];
}

/** What a fold was given and what it returned, a line for each message. */
export function outline(fold: CheckedFold): string {
  const returned = happened(fold) ? list("Returned", fold.messages) : [];
  return [...list(fold.job.origin ? `Given ${fold.job.origin}` : "Given", fold.before), ...returned].join("\n");
}
