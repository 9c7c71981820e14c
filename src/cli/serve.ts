import { type Command, InvalidArgumentError } from "commander";
import { InputError } from "../errors.js";
import { runSchema } from "../run/settings/run.js";
import { parseVariables, readVariables } from "../run/settings/variables.js";
import { withoutSecrets } from "../secrets/mask.js";
import { createServeLog } from "../serve/log.js";
import { openLogFile } from "../serve/log-file.js";
import { type ServeOptions, serve } from "../serve/serve.js";
import { safeText } from "../text/format.js";

const DEFAULT_PORT = 8484;
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a port from 1 to 65535, or 0 for any free one.");
}

/** Not a Commander parser, whose errors would quote the URL and any key in it. */
function parseUpstream(text: string, port: number): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new InputError("--upstream must be a base URL with no login or query, such as https://api.anthropic.com.");
  }
  if (["127.0.0.1", "localhost"].includes(url.hostname) && url.port === String(port))
    throw new InputError("--upstream is this server's own address. Give the provider's, or another --port.");
  return url;
}

function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}

async function run(options: { port: number; upstream?: string; log?: string }): Promise<void> {
  const { port } = options;
  const upstream = options.upstream === undefined ? undefined : parseUpstream(options.upstream, port);
  const log = createServeLog(upstream !== undefined);
  const print = (text: string): void => console.log(safeText(withoutSecrets(text)));
  const file = options.log === undefined ? undefined : openLogFile(options.log, print);
  const onServed: ServeOptions["onServed"] = (served, exchanged) => {
    if (exchanged) file?.add(served, exchanged);
    print(log.add(served));
  };
  const variables = readVariables(process.cwd());
  const thinkingTokens = parseVariables(runSchema.pick({ SIM_THINKING: true }), variables).SIM_THINKING;
  const server = await serve({ port, upstream, variables, thinkingTokens, now: Date.now, onServed });
  const stopped = stopSignal();
  print(`Listening on ${server.origin} (OpenAI clients: ${server.origin}/v1)`);
  print(upstream ? `Passing requests through to ${upstream.origin}.` : "Replies are simulated: no model answers.");
  if (file) print(`Adding each exchange to ${options.log}, which \`foldcheck audit\` reads.`);
  await stopped;
  server.close();
  file?.close();
  print(`\n${log.summary()}`);
}

export function register(program: Command): void {
  program
    .command("serve")
    .description("stand in for a provider on 127.0.0.1, and explain each break of an agent's prompt cache")
    .option("--port <N>", "the port to listen on, or 0 for any free one", parsePort, DEFAULT_PORT)
    .option("--upstream <URL>", "pass requests through to this base URL, in place of the simulator")
    .option("--log <FILE>", "also add each exchange to this file, without keys, as a log that audit reads")
    .addHelpText("after", "\nServes /v1/messages, /v1/chat/completions and /v1/responses. Ctrl-C prints a summary.")
    .action(run);
}
