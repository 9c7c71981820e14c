import { fullTextOf, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";

export const window = 8000;
export const HEADER = "Earlier work, summarised:\n";
const isSummary = ({ content }) => typeof content === "string" && content.startsWith(HEADER);
export const callsOf = (message) => (message.role === "assistant" ? message.content.filter(({ id }) => id) : []);

/** A sound compactor on foldcheck's own messages. Each hook is a place for a fault. */
export const compactor = (vary?) => async (input) => {
  const { messages, model, target } = input;
  const base = {
    due: () => true,
    size: countTokens,
    prepare: (body) => body,
    label: (message) => (message.isError ? "FAILED" : message.role),
    slices: (text) => text.match(new RegExp(`.{1,${input.window / 2}}`, "gsu")),
    request: (content) => ({ messages: [user(content)] }),
    usable: ({ stop, text }) => stop === "end" && text,
    first: () => "",
    summary: (text) => text,
    keep: (message) => message,
    assemble: (summary, tail) => [user(HEADER + summary), ...tail],
    async ask(content) {
      const reply = await model.complete({ ...this.request(content), maxOutputTokens: target / 4 });
      if (!this.usable(reply)) throw new Error("No usable summary.");
      return reply.text;
    },
  };
  const hooks = { ...base, ...vary?.(input, base) };
  const body = hooks.prepare(messages.slice(1));
  let cut = body.length;
  while (cut > 0 && hooks.size(body.slice(cut - 1)) < target / 2) cut--;
  while (body[cut]?.role === "tool") cut++;
  const old = body.slice(0, cut);
  if (!hooks.due() || old.every(isSummary)) return undefined;
  let summary = hooks.first();
  const text = old.map((message) => `[${hooks.label(message)}] ${fullTextOf(message)}`).join("\n");
  for (const slice of hooks.slices(text)) summary = await hooks.ask(`Summarise:\n${summary}\n${slice}`);
  return [messages[0], ...hooks.assemble(hooks.summary(summary), body.slice(cut).map(hooks.keep), old)];
};

export const parts = (change) => () => ({
  keep: (message) =>
    message.role === "assistant" ? { ...message, content: message.content.flatMap(change) } : message,
});
export const results = (change) => () => ({
  keep: (message) => (message.role === "tool" ? { ...message, ...change(message) } : message),
});
export const assembling = (assemble) => () => ({ assemble: (summary, tail) => assemble(user(HEADER + summary), tail) });
export const appending = (text) => () => ({ summary: (summary) => `${summary}\n${text}` });
export const triggered =
  (size, share) =>
  ({ messages }) => ({ due: () => size(messages) > window * share });
export function byUsage(
  messages,
  whole = ({ uncachedInput, cacheRead, output }) => uncachedInput + cacheRead + output,
) {
  const last = messages.findLastIndex(({ usage }) => usage);
  return (last === -1 ? 0 : whole(messages[last].usage)) + countTokens(messages.slice(last + 1));
}
export function remembering(use) {
  const memory = new Map();
  return (input) => use(memory, input);
}
