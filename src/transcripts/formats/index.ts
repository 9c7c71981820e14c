import type { Format } from "../reading.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { messageList } from "./message-list.js";
import { pi } from "./pi.js";

export const FORMATS: readonly Format[] = [claudeCode, pi, codex, messageList];
