import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fullTextOf, user } from "../conversation/message.js";
import { compactor } from "./kinds.testkit.js";

// Designs that keep things outside the context. Each option is a place for another design, or for a fault.

export function save(workspace, path, text, write = writeFileSync) {
  mkdirSync(dirname(resolve(workspace, path)), { recursive: true });
  write(resolve(workspace, path), text);
}
export const append = (workspace, path, text) => save(workspace, path, text, appendFileSync);
export const load = (workspace, path, otherwise = "") =>
  existsSync(resolve(workspace, path)) ? readFileSync(resolve(workspace, path), "utf8") : otherwise;

export const toolOf = (name, field, run, type = "string") => ({
  name,
  description: "Gives back earlier text.",
  schema: { type: "object", properties: { [field]: { type } }, required: [field] },
  run: (args) => run(args[field]),
});
export const searchOf = (texts) =>
  toolOf("search", "query", (query) => texts().find((text) => text.includes(query)) ?? `No match for ${query}.`);

/** Moves every long result to a file. */
export const moving =
  ({ name = ({ id }) => `out/${id}.txt`, pointer = (path) => `[Saved to ${path}]`, write = save } = {}) =>
  ({ messages, workspace, state }) => {
    let count = state ?? 0;
    const moved = messages.map((message, at) => {
      if (message.role !== "tool" || message.content.length < 300) return message;
      const path = name({ id: message.toolCallId, count: ++count, at, workspace });
      write(workspace, path, message.content);
      return { ...message, content: pointer(path, workspace) };
    });
    return { messages: moved, state: count };
  };

/** Summarises. `keep` gets what is removed, and gives the `text` that stands for it, with any `state` and `tools`. */
export const keeping = (keep) => async (input) => {
  let kept = {};
  const assemble = (summary, tail, old) => {
    kept = keep({ ...input, summary, old, texts: old.map(fullTextOf) });
    return [user(kept.text ?? summary), ...tail];
  };
  const messages = await compactor(() => ({ assemble }))(input);
  return messages && { messages, state: kept.state, tools: kept.tools };
};
