import { spawn } from "node:child_process";
import { once } from "node:events";
import { messageOf } from "../errors.js";

export interface ShellJob {
  command: string;
  cwd: string | undefined;
  env: NodeJS.ProcessEnv;
  stdin: string;
  signal: AbortSignal;
}

export interface ShellResult {
  stdout: string;
  /** The end of the error output. */
  stderr: string;
  /** Why the command counts as failed, if it does. */
  failure?: string;
}

const MAX_OUTPUT_MIB = 64;
const STDERR_BYTES = 4000;
/**
 * Runs `$1` beside a watcher that kills the process group once descriptor 3 closes. That happens however this
 * process ends, so no signal handler is needed and even SIGKILL leaves nothing behind.
 */
export const SUPERVISOR = `(read _ <&3; kill -KILL 0) >/dev/null 2>&1 &
sh -c "$1" 3<&-; status=$?; kill $!; wait $! 2>/dev/null; exit $status`;

/** Runs a command in a process group of its own, of which nothing outlives the call. */
export async function runShell({ command, cwd, env, stdin, signal }: ShellJob): Promise<ShellResult> {
  signal.throwIfAborted();
  const child = spawn("sh", ["-c", SUPERVISOR, "sh", command], {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const stdout: Buffer[] = [];
  let stderr = Buffer.alloc(0);
  let bytes = 0;
  let failure: string | undefined;
  const killGroup = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group is already empty.
    }
  };
  const stop = (reason: string): void => {
    failure ??= reason;
    killGroup();
    for (const stream of child.stdio) stream?.destroy();
  };
  const count = (chunk: Buffer): Buffer => {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_MIB * 2 ** 20) stop(`The command wrote more than the limit of ${MAX_OUTPUT_MIB} MiB.`);
    return chunk;
  };
  const abort = (): void => stop(messageOf(signal.reason));
  child.stdout.on("data", (chunk: Buffer) => stdout.push(count(chunk)));
  child.stderr.on("data", (chunk: Buffer) => {
    stderr = Buffer.concat([stderr, count(chunk)]).subarray(-STDERR_BYTES);
  });
  // A command may exit without reading its input. Its status tells whether that was wrong.
  child.stdin.on("error", () => {}).end(stdin);
  child.on("exit", killGroup);
  signal.addEventListener("abort", abort);
  try {
    const [status, killedBy] = await once(child, "close");
    if (status !== 0)
      failure ??= `The command ${killedBy ? `was ended by ${killedBy}` : `exited with status ${status}`}.`;
  } catch (error) {
    failure = `The command could not be started in ${cwd ?? "the current folder"}: ${messageOf(error)}.`;
  } finally {
    signal.removeEventListener("abort", abort);
  }
  const decoder = new TextDecoder();
  return { stdout: failure ? "" : decoder.decode(Buffer.concat(stdout)), stderr: decoder.decode(stderr), failure };
}
