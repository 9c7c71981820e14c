import { fullTextOf, type Message } from "../conversation/message.js";
import type { ModelRequest, Reply } from "../models/model.js";
import type { PlantedProbe } from "../probes/probe.js";

type Scripted = string | Partial<Reply>;

export function calling(...calls: { name: string; input: object }[]): Scripted {
  const content = calls.map(({ name, input }, at) => ({
    type: "tool-call" as const,
    id: `fetch_${at}`,
    name,
    arguments: JSON.stringify(input),
  }));
  return { message: { role: "assistant", content } };
}

/**
 * A scripted mind that lists every value when it summarises. Asked for one that it cannot see, it follows each pointer
 * once: it reads the files that are named, and searches for the question with a tool of the compactor's own.
 */
export function pointerFollower(
  probes: readonly PlantedProbe[],
  { follows = true } = {},
): (request: ModelRequest) => Scripted {
  return ({ messages, tools = [] }) => {
    const textOf = (some: readonly Message[]): string => some.map(fullTextOf).join("\n");
    const text = textOf(messages);
    const shown = probes.filter(({ accept }) => accept.some((value) => text.includes(value)));
    const at = messages.findLastIndex(({ role }) => role === "user");
    const asked = probes.filter(({ question }) => textOf(messages.slice(at, at + 1)).endsWith(question));
    if (asked.length === 0) return `## Summary\nValues: ${shown.flatMap(({ accept }) => accept).join(" ")}`;
    const known = asked.find((probe) => shown.includes(probe))?.accept[0];
    if (known || !follows || at < messages.length - 1) return known ?? "UNKNOWN";
    const calls = [
      ...[...text.matchAll(/saved (?:to|in) (\S+\w)/g)].map(([, path = ""]) => ({
        name: "read_file",
        input: { path },
      })),
      ...tools
        .filter(({ name }) => name === "search_history")
        .map(({ name }) => ({ name, input: { query: asked[0]?.question ?? "" } })),
    ];
    return calls.length > 0 ? calling(...calls) : "UNKNOWN";
  };
}
