import { stripVTControlCharacters } from "node:util";
import { InputError } from "../../errors.js";
import { type EnvironmentOptions, withPassed, withWithheldHint } from "../environment.js";
import { runShell, type ShellJob } from "../shell.js";

const NOT_FOUND = /not found|no such file|cannot find module|can't open/i;
const WORKSPACE_HINT = 'It runs in a scratch folder: name your files in full, or as "$FOLDCHECK_CWD/FILE".';

/** Runs one user turn of an agent. `output` is the end of all that it wrote. */
export type Launch = (job: Omit<ShellJob, "command">) => Promise<{ output: string; failure?: string }>;

export function launchCommand(command: string, { passEnv }: EnvironmentOptions = {}): Launch {
  if (typeof command !== "string" || command.trim() === "") throw new InputError("The agent's command is empty.");
  return async (job) => {
    // A prompt or an error may be on either stream, and only their ends are wanted.
    const { stderr, failure } = await runShell({
      ...job,
      env: withPassed(job.env, passEnv),
      command: `exec >&2\n${command}`,
    });
    const output = stripVTControlCharacters(stderr).trim();
    if (!failure) return { output };
    const lost = job.env.FOLDCHECK_TURN === "1" && NOT_FOUND.test(output);
    return { output, failure: lost ? `${failure} ${WORKSPACE_HINT}` : withWithheldHint(failure, output, passEnv) };
  };
}
