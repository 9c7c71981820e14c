import type { Format } from "../reading.js";
import { atif } from "./atif.js";
import { claudeCode } from "./claude-code.js";
import { clineScreen } from "./cline.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { langChain } from "./langchain.js";
import { langfuse } from "./langfuse.js";
import { messageList } from "./message-list.js";
import { opencode } from "./opencode.js";
import { otlp } from "./otlp.js";
import { pi } from "./pi.js";
import { serveLog } from "./serve-log.js";
import { uiMessages } from "./ui-messages.js";

/** Plain messages come last, since anything with a role looks like one. */
export const FORMATS: readonly Format[] = [
  claudeCode,
  pi,
  codex,
  opencode,
  atif,
  gemini,
  clineScreen,
  serveLog,
  otlp,
  langfuse,
  langChain,
  uiMessages,
  messageList,
];
