import type { Agent } from "./agent.js";

const FILE = "~/.codex/config.toml";
/** `compact_prompt` replaces Codex's own prompt, so it has to ask for the summary too. */
const SUMMARY_PROMPT =
  "Summarise this conversation for a model that will continue the work: the goal, the rules given, what is done and what is left.";

export const codex: Agent = {
  title: "Codex",
  version: "0.177.3",
  summaryRequest: { sends: "whole" },
  tailTokens: 0,
  trigger: (tokens) => [{ file: FILE, text: `model_auto_compact_token_limit = ${tokens}` }],
  // With OpenAI as the provider, the server writes the summary and never sees this prompt.
  instruction: (text, models) =>
    models.some(({ provider }) => !provider || /openai|azure/i.test(provider))
      ? []
      : [{ file: FILE, text: `compact_prompt = ${JSON.stringify(`${SUMMARY_PROMPT} ${text}`)}` }],
};
