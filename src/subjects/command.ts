import { stripVTControlCharacters } from "node:util";
import { type Compactor, named } from "../compaction/compactor.js";
import type { Message } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import { type Call, meterModel } from "../models/model.js";
import { type CommandOutput, formatInput, parseOutput } from "./command-format.js";
import { commandEnvironment, type EnvironmentOptions, withPassed, withWithheldHint } from "./environment.js";
import { type Gateway, withGateway } from "./gateway.js";
import { type LineExchange, persistently } from "./persistent.js";
import { runShell, type ShellCommand, type ShellResult } from "./shell.js";
import { wroteSummary } from "./unmetered.js";

export interface CommandOptions extends EnvironmentOptions {
  /** How reports and fixtures know the compactor. By default, the command without its folders. */
  name?: string;
  /** Where the command runs. By default, the current folder. */
  cwd?: string;
  /** The command stays up, and answers each line that it reads with one line. */
  persistent?: boolean;
}

const UNMETERED_SUMMARY =
  "The command wrote a summary without calling the gateway. If a model wrote it, those calls are neither metered " +
  "nor replayed: send them to OPENAI_BASE_URL or ANTHROPIC_BASE_URL.";

const folders = new WeakMap<Compactor, string>();

/** Where a command runs, if that is not the current folder. Its relative pointers may lead there. */
export function folderOfCommand(compactor: Compactor): string | undefined {
  return folders.get(compactor);
}

export function commandName(command: string): string {
  return command.replace(/[^\s"']*\//g, "");
}

function read(
  { stdout, stderr, failure }: ShellResult,
  given: readonly Message[],
  passEnv: CommandOptions["passEnv"],
): CommandOutput {
  const own = stripVTControlCharacters(stderr).trim();
  const explained = (problem: string): string => (own ? `${problem}\nIts error output:\n${own}` : problem);
  try {
    if (failure) throw new Error(failure);
    const output = parseOutput(stdout, given);
    return "error" in output ? { error: explained(output.error) } : output;
  } catch (error) {
    throw new Error(withWithheldHint(explained(messageOf(error)), own, passEnv));
  }
}

/** A compactor in any language: a shell command that reads and writes JSON, and finds its summariser in the environment. */
export function commandCompactor(command: string, { name, cwd, persistent, passEnv }: CommandOptions = {}): Compactor {
  if (command.trim() === "") throw new InputError("The compactor's command is empty.");
  const launch = (gateway: Gateway): ShellCommand => ({
    command,
    cwd,
    env: { ...withPassed(commandEnvironment(gateway), passEnv), FOLDCHECK_PERSISTENT: persistent ? "1" : undefined },
  });
  const exchange: LineExchange = persistent
    ? persistently(launch)
    : (stdin, input, answer) =>
        withGateway(input, (gateway) => runShell({ ...launch(gateway), stdin, signal: input.signal })).then(answer);
  const compactor = named(name ?? commandName(command), async (input) => {
    const calls: Call[] = [];
    const metered = { ...input, model: meterModel(input.model, calls) };
    const output = await exchange(formatInput(input), metered, (result) => read(result, input.messages, passEnv));
    if ("error" in output) throw new Error(output.error);
    if (calls.length === 0 && wroteSummary(input.messages, output.messages)) input.model.warn?.(UNMETERED_SUMMARY);
    return output;
  });
  if (cwd) folders.set(compactor, cwd);
  return compactor;
}
