import { formatTokens } from "../../text/format.js";
import type { Agent } from "./agent.js";
import { spacedJson } from "./json.js";

const FILE = "~/.claude/settings.json";
const HEADROOM = 33_000;
/** It ignores a smaller window, and says nothing. */
const SMALLEST_WINDOW = 100_000;

export const claudeCode: Agent = {
  title: "Claude Code",
  version: "2.1.358",
  readsBeforeEdit: true,
  summaryRequest: { sends: "whole", cached: true },
  tailTokens: 4000,
  lowestTrigger: SMALLEST_WINDOW - HEADROOM,
  triggerNote: `Claude Code compacts ${formatTokens(HEADROOM)} tokens below the window that it is given.`,
  trigger: (tokens) => [{ file: FILE, text: spacedJson({ autoCompactWindow: tokens + HEADROOM }) }],
  lifetime: (lifetime) => [
    { file: FILE, text: spacedJson({ env: { CLAUDE_CODE_PROMPT_CACHE_TTL: lifetime === "long" ? "1h" : "5m" } }) },
  ],
  // What a PreCompact hook prints is added to the request for the summary.
  instruction: (text) => [
    {
      file: FILE,
      text: spacedJson({ hooks: { PreCompact: [{ hooks: [{ type: "command", command: `echo '${text}'` }] }] } }),
    },
  ],
};
