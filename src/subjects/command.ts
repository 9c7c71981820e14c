import { stripVTControlCharacters } from "node:util";
import { type Compactor, named } from "../compaction/compactor.js";
import type { Message } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import { type Call, meterModel } from "../models/model.js";
import { type CommandOutput, formatInput, parseOutput } from "./command-format.js";
import { type Gateway, withGateway } from "./gateway.js";
import { type LineExchange, persistently } from "./persistent.js";
import { runShell, type ShellCommand, type ShellResult } from "./shell.js";
import { wroteSummary } from "./unmetered.js";

export interface CommandOptions {
  /** How reports and fixtures know the compactor. By default, the command without its folders. */
  name?: string;
  /** Where the command runs. By default, the current folder. */
  cwd?: string;
  /** The command stays up, and answers each line that it reads with one line. */
  persistent?: boolean;
}

/** Whatever could lead an SDK to a real provider, which would be neither metered nor recorded. */
const PROVIDER_VARIABLE =
  /^(AZURE_)?(OPENAI|ANTHROPIC|DEEPSEEK|OPENROUTER|GEMINI)_|_(API_KEY|HEADERS|O?AUTH_TOKEN)$|^AWS_BEARER_TOKEN_BEDROCK$/i;

const UNMETERED_SUMMARY =
  "The command wrote a summary without calling the gateway. If a model wrote it, those calls are neither metered " +
  "nor replayed: send them to OPENAI_BASE_URL or ANTHROPIC_BASE_URL.";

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

function read({ stdout, stderr, failure }: ShellResult, given: readonly Message[]): CommandOutput {
  const own = stripVTControlCharacters(stderr).trim();
  const explained = (problem: string): string => (own ? `${problem}\nIts error output:\n${own}` : problem);
  try {
    if (failure) throw new Error(failure);
    const output = parseOutput(stdout, given);
    return "error" in output ? { error: explained(output.error) } : output;
  } catch (error) {
    throw new Error(explained(messageOf(error)));
  }
}

/** A compactor in any language: a shell command that reads and writes JSON, and finds its summariser in the environment. */
export function commandCompactor(command: string, { name, cwd, persistent }: CommandOptions = {}): Compactor {
  if (command.trim() === "") throw new InputError("The compactor's command is empty.");
  const launch = (gateway: Gateway): ShellCommand => ({
    command,
    cwd,
    env: { ...commandEnvironment(gateway), FOLDCHECK_PERSISTENT: persistent ? "1" : undefined },
  });
  const exchange: LineExchange = persistent
    ? persistently(launch)
    : (stdin, input, answer) =>
        withGateway(input, (gateway) => runShell({ ...launch(gateway), stdin, signal: input.signal })).then(answer);
  return named(name ?? commandName(command), async (input) => {
    const calls: Call[] = [];
    const metered = { ...input, model: meterModel(input.model, calls) };
    const output = await exchange(formatInput(input), metered, (result) => read(result, input.messages));
    if ("error" in output) throw new Error(output.error);
    if (calls.length === 0 && wroteSummary(input.messages, output.messages)) input.model.warn?.(UNMETERED_SUMMARY);
    return output;
  });
}
