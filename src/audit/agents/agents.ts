import type { Agent, FileText, Setting } from "./agent.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";

const AGENTS = new Map([
  ["claude-code", claudeCode],
  ["codex", codex],
  ["pi", pi],
  ["opencode", opencode],
]);

/** The logs of any other format come from the user's own code, in which anything can be changed. */
const OWN_CODE: Agent = { title: "your agent", version: "", summaryRequest: { sends: "folded" }, tailTokens: 10_000 };

export function agentOf(format: string): Agent {
  return AGENTS.get(format) ?? OWN_CODE;
}

/** Whether the user can choose how long this agent's cache lasts. The settings were confirmed on Anthropic's API. */
export function canSetLifetime(format: string, model: string): boolean {
  const agent = agentOf(format);
  return agent === OWN_CODE || (agent.lifetime !== undefined && /claude/i.test(model));
}

export function asSettings(format: string, texts: readonly FileText[] = []): Setting[] {
  return texts.map((text) => ({ agent: format, version: agentOf(format).version, ...text }));
}
