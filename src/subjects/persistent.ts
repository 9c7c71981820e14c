import { AsyncResource } from "node:async_hooks";
import type { CompactorInput } from "../compaction/compactor.js";
import { type Gateway, type GatewayHandler, openGateway } from "./gateway.js";
import { refuse, relayTo } from "./relay.js";
import { type ShellCommand, type ShellResult, startShell, until } from "./shell.js";

/** Sends one line for a fold, and reads the line that answers it. `read` throws on a line that is no answer. */
export type LineExchange = <Answer>(
  line: string,
  input: CompactorInput,
  read: (result: ShellResult) => Answer,
) => Promise<Answer>;

interface PersistentProcess {
  gateway: string;
  ask(line: string, input: CompactorInput): Promise<ShellResult>;
  isUp(): boolean;
  stop(): void;
}

const IDLE_MS = 60_000;
const EXITED =
  "The command exited without answering. A persistent one ends each answer with a line break, and flushes.";
const betweenFolds: GatewayHandler = async (api) => refuse(api, { status: 409, message: "No fold is running." });

/** Equal for the folds that one gateway can serve. */
function gatewayFor({ model, plainGateway = false }: CompactorInput): string {
  return `${model.profile.name} ${plainGateway}`;
}

/** Its gateway lasts as long as it does, since its environment is set once. */
async function startProcess(
  first: CompactorInput,
  launch: (gateway: Gateway) => ShellCommand,
): Promise<PersistentProcess> {
  let handle = betweenFolds;
  let answered: (() => void) | undefined;
  let idle: NodeJS.Timeout | undefined;
  let up = true;
  const { gateway, close, unref } = await openGateway(
    first.model.profile.name,
    (...request) => handle(...request),
    first,
  );
  unref();
  const stop = (): void => {
    up = false;
    shell.stop("The command was stopped.");
  };
  const shell = startShell(launch(gateway), (chunk) => {
    // Output between folds would be taken for the next fold's answer.
    if (!answered) stop();
    else if (chunk.includes("\n")) answered();
  });
  const ended = shell.ended.then((failure) => {
    up = false;
    clearTimeout(idle);
    close();
    return failure ?? EXITED;
  });
  return {
    gateway: gatewayFor(first),
    stop,
    isUp: () => up,
    async ask(line, input) {
      clearTimeout(idle);
      shell.hold(true);
      // The gateway was opened in an earlier fold, which may be another trial's.
      handle = AsyncResource.bind(relayTo(input));
      const answer = new Promise<undefined>((resolve) => {
        answered = () => resolve(undefined);
      });
      shell.stdin.write(`${line}\n`);
      const result = await until(shell, input.signal, Promise.race([answer, ended]));
      [handle, answered] = [betweenFolds, undefined];
      shell.hold(false);
      idle = setTimeout(stop, IDLE_MS).unref();
      return result;
    },
  };
}

/** Keeps a command up between folds. Folds that run side by side get a process each. */
export function persistently(launch: (gateway: Gateway) => ShellCommand): LineExchange {
  let waiting: PersistentProcess[] = [];
  return async (line, input, read) => {
    const found = waiting.find((running) => running.isUp() && running.gateway === gatewayFor(input));
    waiting = waiting.filter((running) => running.isUp() && running !== found);
    const running = found ?? (await startProcess(input, launch));
    try {
      input.signal.throwIfAborted();
      const answer = read(await running.ask(line, input));
      waiting.push(running);
      return answer;
    } catch (error) {
      // Its true answer may still be on the way.
      running.stop();
      throw error;
    }
  };
}
