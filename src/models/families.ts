import { HIT_STEP } from "../cache/automatic.js";
import type { ProfileOverrides, ReasoningLevel } from "./profile.js";

// What a model's name says about it. A listed model's own entry goes on top.

/** A version that a client pins, such as `-20251001`, `-2026-03-17` or `@default`. */
const PINNED = /(-\d{4}-?\d\d-?\d\d|@.*)$/s;
const CLAUDE = /claude-([a-z]+)-(\d)(?:[-.](\d))?(?!\d)/;
const THREE_LEVELS: ReasoningLevel[] = ["low", "medium", "high"];

export function unpinned(name: string): string {
  return name.replace(PINNED, "");
}

/** Anthropic's own name for a Claude model that a router or a cloud spells in its way. */
export function claudeName(name: string): string | undefined {
  return CLAUDE.exec(name)?.[0].replace(".", "-");
}

function claudeCacheMinimum(line: string, version: number): number {
  if (version >= 5) return line === "sonnet" && version < 5.5 ? 1024 : 512;
  if (line === "haiku" || (line === "opus" && (version === 4.5 || version === 4.6))) return 4096;
  return line === "opus" && version === 4.7 ? 2048 : 1024;
}

function claude(name: string): ProfileOverrides {
  const [, line, major, minor = 0] = CLAUDE.exec(name) ?? [];
  if (!line) return {};
  const version = Number(`${major}.${minor}`);
  const known = {
    cacheMinTokens: claudeCacheMinimum(line, version),
    source: "Anthropic's documentation of this generation",
  };
  if (version < 4.6) {
    return {
      ...known,
      maxOutput: version < 4.5 ? 32_000 : 64_000,
      reasoningStyle: "budget",
      reasoningLevels: ["off", ...THREE_LEVELS],
      reasoningAfterEdit: "kept",
      keepsReasoning: line === "opus" && version === 4.5,
    };
  }
  const alwaysThinks = line === "fable" || line === "mythos" || (version >= 5.5 && line !== "haiku");
  const binds = version > 5;
  return {
    ...known,
    window: 1_000_000,
    maxOutput: 128_000,
    tokenFactor: version >= 4.7 ? 1.3 : 1,
    reasoningStyle: "adaptive",
    reasoningLevels: [
      ...(alwaysThinks ? [] : ["off" as const]),
      ...THREE_LEVELS,
      ...(version >= 4.7 ? ["xhigh" as const] : []),
      "max",
    ],
    reasoningAfterEdit: binds ? "refused" : "kept",
    midSystem: version >= 4.8 && !(line === "sonnet" && version === 5) ? "after-user" : "nowhere",
    // Without it, the API does not say when it drops thinking.
    ...(binds && { summaryKeepsReasoning: true, betas: ["thinking-binding-controls-2026-08-01"] }),
    ...(version >= 5.5 && { nativeCompaction: true }),
  };
}

function gptLevels(name: string, version: number): ReasoningLevel[] {
  if (name.includes("-pro")) return version >= 5.2 ? ["high", "xhigh"] : ["high"];
  if (version === 5 && !name.includes("codex")) return ["minimal", ...THREE_LEVELS];
  if (version >= 6.2 || /-astra|^gpt-6\.1-sol/.test(name)) return [...THREE_LEVELS, "xhigh", "max"];
  const stops = version >= 5.1 && !name.includes("codex");
  return [
    ...(stops ? ["off" as const] : []),
    ...THREE_LEVELS,
    ...(version >= 5.2 ? ["xhigh" as const] : []),
    ...(version >= 5.6 ? ["max" as const] : []),
  ];
}

function gpt(name: string): ProfileOverrides {
  const version = Number(/^gpt-(\d(\.\d)?)(?!\d)/.exec(name)?.[1] ?? 0);
  const oSeries = /^o\d/.test(name);
  if (!version && !oSeries) return {};
  const reasons = (oSeries || version >= 5) && !/-chat|-search/.test(name);
  return {
    source: "OpenAI's documentation of this generation",
    ...(reasons && { reasoningStyle: "effort", reasoningLevels: gptLevels(name, version) }),
    ...(reasons && { maxOutput: oSeries ? 100_000 : 128_000, keepsReasoning: version >= 5.6 }),
    ...(version < 5.5 && { cacheIntervalTokens: HIT_STEP }),
    ...(version >= 5.6 && { window: 922_000, cacheRules: "openai-breakpoints", cacheLongLifetimeSeconds: 12 * 3600 }),
    ...(version >= 6.2 && { reasoningAfterEdit: "dropped" }),
  };
}

function gemini(name: string): ProfileOverrides {
  if (!name.startsWith("gemini-2.5")) return {};
  return { cacheMinTokens: 2048, ...(name.includes("flash") && { reasoningLevels: ["off", ...THREE_LEVELS] }) };
}

export const FAMILIES = { claude, gpt, gemini };
