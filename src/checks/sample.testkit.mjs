// A sound compactor on Chat messages, written as a user might: its own estimate, its own format. Each hook is a
// place where a test puts a fault. Run as a file, it is a command, persistent or not.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

export const HEADER = "Summary so far: ";
export const estimate = (messages) => Buffer.byteLength(JSON.stringify(messages)) / 4;
export const isSummary = (message) => message.content?.startsWith(HEADER);

export function sound({ window, target }, ask) {
  return {
    due: (messages) => estimate(messages) > target,
    cut(messages) {
      let cut = messages.length;
      while (cut > 0 && estimate(messages.slice(cut - 1)) < target / 2) cut--;
      while (messages[cut]?.role === "tool") cut++;
      return cut;
    },
    render: (head) => head.map((message) => JSON.stringify(message)).join("\n"),
    slices: (all) => all.match(new RegExp(`[^]{1,${window}}`, "gu")) ?? [],
    async ask(prompt) {
      const reply = await ask(prompt, Math.floor(target / 4));
      if (!reply.text || reply.stop !== "end") throw new Error("No usable summary.");
      return reply.text;
    },
    async summarise(head) {
      let summary = "";
      for (const slice of this.slices(this.render(head))) summary = await this.ask(`${summary}\n${slice}`);
      return summary;
    },
    assemble: (system, summary, tail) => [system, { role: "user", content: HEADER + summary }, ...tail],
  };
}

export async function compact(input, ask, vary = () => ({})) {
  const base = sound(input, ask);
  const hooks = { ...base, ...vary(base, input, ask) };
  const [system, ...rest] = input.messages;
  if (!hooks.due(input.messages)) return input.messages;
  const cut = hooks.cut(rest);
  if (cut <= 0) return input.messages;
  return hooks.assemble(system, await hooks.summarise(rest.slice(0, cut)), rest.slice(cut));
}

async function askGateway(content, max_tokens) {
  const { OPENAI_BASE_URL, OPENAI_API_KEY, FOLDCHECK_MODEL } = process.env;
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${OPENAI_API_KEY}` },
    body: JSON.stringify({ model: FOLDCHECK_MODEL, max_tokens, messages: [{ role: "user", content }] }),
  });
  if (!response.ok) throw new Error(await response.text());
  const [{ message, finish_reason }] = (await response.json()).choices;
  return { text: message.content, stop: finish_reason === "stop" ? "end" : finish_reason };
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  for await (const line of createInterface({ input: process.stdin })) {
    const failure = (error) => ({ error: error.message });
    console.log(
      JSON.stringify(await compact(JSON.parse(line), askGateway).then((messages) => ({ messages }), failure)),
    );
  }
}
