import { stripVTControlCharacters } from "node:util";
import { type Compactor, named } from "../compaction/compactor.js";
import { warn } from "../compaction/warnings.js";
import { toOpenAIChat } from "../conversation/chat-format.js";
import { type Message, textOf } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import { type Call, meterModel } from "../models/model.js";
import { parseOutput } from "./command-output.js";
import { type Gateway, withGateway } from "./gateway.js";
import { restoreOriginals } from "./restore.js";
import { runShell } from "./shell.js";

export interface CommandOptions {
  /** How reports and fixtures know the compactor. By default, the command without its folders. */
  name?: string;
  /** Where the command runs. By default, the current folder. */
  cwd?: string;
}

/** Whatever could lead an SDK to a real provider, which would be neither metered nor recorded. */
const PROVIDER_VARIABLE =
  /^(AZURE_)?(OPENAI|ANTHROPIC|DEEPSEEK|OPENROUTER|GEMINI)_|_(API_KEY|HEADERS|O?AUTH_TOKEN)$|^AWS_BEARER_TOKEN_BEDROCK$/i;

export function commandEnvironment({ openaiBaseUrl, anthropicBaseUrl, apiKey, model }: Gateway): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !PROVIDER_VARIABLE.test(name));
  const unproxied = [process.env.no_proxy ?? process.env.NO_PROXY ?? [], "127.0.0.1"].flat().join(",");
  return {
    ...Object.fromEntries(inherited),
    OPENAI_BASE_URL: openaiBaseUrl,
    OPENAI_API_KEY: apiKey,
    ANTHROPIC_BASE_URL: anthropicBaseUrl,
    ANTHROPIC_API_KEY: apiKey,
    FOLDCHECK_MODEL: model,
    NO_PROXY: unproxied,
    no_proxy: unproxied,
  };
}

export function commandName(command: string): string {
  return command.replace(/[^\s"']*\//g, "");
}

function wroteText(before: readonly Message[], after: readonly Message[]): boolean {
  const texts = new Set(["", ...before.map(textOf)]);
  return after.some((message) => message.role !== "tool" && !texts.has(textOf(message)));
}

/** A compactor in any language: a shell command that reads and writes JSON, and finds its summariser in the environment. */
export function commandCompactor(command: string, { name, cwd }: CommandOptions = {}): Compactor {
  if (command.trim() === "") throw new InputError("The compactor's command is empty.");
  return named(name ?? commandName(command), async (input) => {
    const { window, target, state = null, signal } = input;
    const tools = input.tools.map((tool) => ({ type: "function", function: tool }));
    const stdin = JSON.stringify({ messages: toOpenAIChat(input.messages), tools, window, target, state });
    const calls: Call[] = [];
    const { stdout, stderr, failure } = await withGateway(
      { ...input, model: meterModel(input.model, calls) },
      (gateway) => runShell({ command, cwd, env: commandEnvironment(gateway), stdin, signal }),
    );
    try {
      if (failure) throw new Error(failure);
      const output = parseOutput(stdout);
      const messages = restoreOriginals(output.messages, input.messages);
      if (calls.length === 0 && wroteText(input.messages, messages)) warn(signal, "unmetered-summary");
      return { ...output, messages };
    } catch (error) {
      const own = stripVTControlCharacters(stderr).trim();
      throw new Error(own ? `${messageOf(error)}\nIts error output:\n${own}` : messageOf(error));
    }
  });
}
