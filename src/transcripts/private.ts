import { AsyncLocalStorage } from "node:async_hooks";
import { basename } from "node:path";
import { fullTextOf } from "../conversation/message.js";
import { rememberSecretsIn } from "../secrets/mask.js";
import { isSaid, type Log } from "./log.js";
import { isSample } from "./samples.js";

/** Holds the function that a running test wants called whenever the text of a user's own log is read. */
export const logWatchers = new AsyncLocalStorage<(name: string) => void>();

/** A user's log may hold secrets, which every output must mask, and other text that should not be posted. */
export function notePrivateText(path: string, { entries }: Log): void {
  if (isSample(path)) return;
  const said = entries.flatMap((entry) => (entry.kind === "compaction" ? entry.summary : isSaid(entry) ? entry : []));
  rememberSecretsIn(said.flatMap(({ message }) => (message ? fullTextOf(message) : [])).join("\n"));
  logWatchers.getStore()?.(basename(path));
}
