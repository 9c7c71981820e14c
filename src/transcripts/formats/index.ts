import type { Format } from "../reading.js";
import { atif } from "./atif.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { messageList } from "./message-list.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";
import { uiMessages } from "./ui-messages.js";

/** Plain messages come last, since anything with a role looks like one. */
export const FORMATS: readonly Format[] = [claudeCode, pi, codex, opencode, atif, uiMessages, messageList];
