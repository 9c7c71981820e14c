import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";
import { messageOf } from "../errors.js";

export interface ShellCommand {
  command: string;
  cwd: string | undefined;
  env: NodeJS.ProcessEnv;
}

export interface ShellJob extends ShellCommand {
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

export interface Shell {
  stdin: Writable;
  /** Once the command is gone: why it counts as failed, if it does. */
  ended: Promise<string | undefined>;
  stop(reason: string): void;
  /** The output since the last call. The limit on its size starts again. */
  drain(failure?: string): ShellResult;
  /** Whether the command keeps this process alive. */
  hold(held: boolean): void;
}

const MAX_OUTPUT_MIB = 64;
const STDERR_BYTES = 4000;
/** How long output may still arrive after the command has exited. */
const DRAIN_MS = 500;
/**
 * Runs `$1` beside a watcher that kills the process group once descriptor 3 closes. That happens however this
 * process ends, so no signal handler is needed and even SIGKILL leaves nothing behind.
 */
export const SUPERVISOR = `(read _ <&3; kill -KILL 0) >/dev/null 2>&1 &
sh -c "$1" 3<&-; status=$?; kill $!; wait $! 2>/dev/null; exit $status`;

/** Starts a command in a process group of its own, of which nothing outlives the command. */
export function startShell({ command, cwd, env }: ShellCommand, onOutput?: (chunk: Buffer) => void): Shell {
  const child = spawn("sh", ["-c", SUPERVISOR, "sh", command], {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  let stdout: Buffer[] = [];
  let stderr = Buffer.alloc(0);
  let bytes = 0;
  let stopped: string | undefined;
  let exited = false;
  const killGroup = (): void => {
    try {
      if (child.pid && !exited) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group is already empty.
    }
  };
  const closePipes = (): void => {
    for (const stream of child.stdio) stream?.destroy();
  };
  const stop = (reason: string): void => {
    stopped ??= reason;
    killGroup();
    closePipes();
  };
  const count = (chunk: Buffer): Buffer => {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_MIB * 2 ** 20) stop(`The command wrote more than the limit of ${MAX_OUTPUT_MIB} MiB.`);
    return chunk;
  };
  child.stdout.on("data", (chunk: Buffer) => {
    stdout.push(count(chunk));
    if (!stopped) onOutput?.(chunk);
  });
  child.stderr.on("data", (chunk: Buffer) => {
    stderr = Buffer.concat([stderr, count(chunk)]).subarray(-STDERR_BYTES);
  });
  // A command may exit without reading its input. Its status tells whether that was wrong.
  child.stdin.on("error", () => {});
  child.on("exit", () => {
    killGroup();
    // Its id may soon be another process's.
    exited = true;
    // A process that has left the group, as `setsid` makes one, can hold the pipes open for ever.
    // The immediate comes after one more read of them, however late the timer is.
    setTimeout(() => setImmediate(closePipes), DRAIN_MS).unref();
  });
  return {
    stdin: child.stdin,
    stop,
    ended: once(child, "close").then(
      ([status, killedBy]) => {
        if (stopped || status === 0) return stopped;
        return `The command ${killedBy ? `was ended by ${killedBy}` : `exited with status ${status}`}.`;
      },
      (error) => `The command could not be started in ${cwd ?? "the current folder"}: ${messageOf(error)}.`,
    ),
    drain(failure) {
      const decoder = new TextDecoder();
      const text = failure ? "" : decoder.decode(Buffer.concat(stdout));
      const result = { stdout: text, stderr: decoder.decode(stderr), failure };
      [stdout, stderr, bytes] = [[], Buffer.alloc(0), 0];
      return result;
    },
    hold(held) {
      for (const handle of [child, ...(child.stdio as unknown as Socket[])]) handle[held ? "ref" : "unref"]();
    },
  };
}

/** Waits for `done`, and stops the command if `signal` aborts first. */
export async function until(
  shell: Shell,
  signal: AbortSignal,
  done: Promise<string | undefined>,
): Promise<ShellResult> {
  const abort = (): void => shell.stop(messageOf(signal.reason));
  signal.addEventListener("abort", abort);
  const failure = await done;
  signal.removeEventListener("abort", abort);
  return shell.drain(failure);
}

/** Runs a command to its end. */
export async function runShell({ stdin, signal, ...command }: ShellJob): Promise<ShellResult> {
  signal.throwIfAborted();
  const shell = startShell(command);
  shell.stdin.end(stdin);
  return until(shell, signal, shell.ended);
}
