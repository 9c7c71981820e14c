import { type Command, Option } from "commander";
import { type CheckOptions, type CheckReport, checkCompactor, judgeChecks } from "../checks/index.js";
import { InputError } from "../errors.js";
import { withoutSecrets } from "../secrets/mask.js";
import { launchCommand } from "../subjects/agent/launch.js";
import { commandCompactor } from "../subjects/command.js";
import { safeText } from "../text/format.js";
import { watchAgent } from "./watch-agent.js";

interface CheckFlags extends Omit<CheckOptions, "timeoutMs" | "transcripts"> {
  command?: string;
  agent?: string;
  tool?: string;
  persistent?: boolean;
  passEnv?: string[];
  transcript?: string[];
  timeout?: number;
  json?: boolean;
}

const collect = (ids: string, earlier: string[] = []): string[] => [...earlier, ...ids.split(",")];

/** The report, and the sections that are printed before its verdicts. */
async function checkWholeAgent(
  command: string,
  { passEnv, ...options }: CheckOptions & Pick<CheckFlags, "tool" | "passEnv">,
): Promise<[CheckReport, ...string[]]> {
  const { checkAgent, describeAgent } = await import("../checks/agent/index.js");
  const report = await watchAgent(launchCommand(command, { passEnv }), (launch) =>
    checkAgent(command, options, { launch }),
  );
  return [report, ...describeAgent(report)];
}

async function check({
  command,
  agent,
  tool,
  json,
  timeout,
  persistent,
  passEnv,
  transcript,
  ...options
}: CheckFlags): Promise<void> {
  const timeoutMs = timeout === undefined ? undefined : timeout * 1000;
  if (command === undefined && agent === undefined) throw new InputError("Say what to check: --command or --agent.");
  const [report, ...sections] = withoutSecrets<[CheckReport, ...string[]]>(
    agent === undefined
      ? [
          await checkCompactor(commandCompactor(command ?? "", { persistent, passEnv }), {
            ...options,
            timeoutMs,
            transcripts: transcript,
          }),
        ]
      : await checkWholeAgent(agent, { ...options, timeoutMs, tool, passEnv }),
  );
  const { verdict, reason } = judgeChecks(report);
  console.log(json ? JSON.stringify(report, null, 2) : safeText([...sections, reason].join("\n\n")));
  if (json) for (const warning of report.warnings ?? []) console.error(`Warning: ${warning}`);
  if (verdict !== "pass") process.exitCode = 1;
}

const forCommand = (flags: string, description: string): Option => new Option(flags, description).conflicts("agent");

export function register(program: Command): void {
  program
    .command("check")
    .description(
      "look for known faults in a compactor or a whole agent, given as a shell command; needs no model or key",
    )
    .option("--command <command>", "reads { messages, tools, window, target, state }, writes { messages, state? }")
    .addOption(
      new Option("--agent <command>", "a whole agent: runs one turn on the message that it reads, and exits").conflicts(
        "command",
      ),
    )
    .addOption(
      new Option("--tool <name>", `the agent's tool that reads a file: NAME, or 'NAME={"file": "{{path}}"}'`).conflicts(
        "command",
      ),
    )
    .option("--window <tokens>", "the compactor's window; its target is half of it (default: 32000)", Number)
    .option("--accept <id>", "a check whose failure is a deliberate limit; can be repeated", collect)
    .option("--pass-env <name>", "a variable to pass on although it looks like a secret; can be repeated", collect)
    .option("--reply-template <text>", "the summariser's reply, with {{summary}} in place of its text")
    .option(
      "--max-output <tokens>",
      "the most that the summariser's model may be asked to write (default: 128000)",
      Number,
    )
    .option(
      "--max-cache-loss <share>",
      "fail if cache breaks between compactions cost more of the bill, such as 0.1",
      Number,
    )
    .option(
      "--timeout <seconds>",
      "how long one compaction may take, retries included (default: 20); how long an agent may be silent (default: 60)",
      Number,
    )
    .addOption(forCommand("--persistent", "the command stays up, and answers each line that it reads with one line"))
    .addOption(
      forCommand("--transcript <paths...>", "agents' logs, or folders of them, whose conversations are tried as well"),
    )
    .addOption(
      forCommand("--pin <tool>", "a tool whose results must be kept or summarised; can be repeated").argParser(collect),
    )
    .addOption(
      forCommand("--tools <names>", "the agent's own tools that give long results, with commas between").argParser(
        collect,
      ),
    )
    .addOption(forCommand("--trigger <who>", "self, if the agent calls it after every turn").choices(["self"]))
    .addOption(
      forCommand("--images", "the agent handles images, so a fault with screenshots fails and does not just warn"),
    )
    .addOption(forCommand("--no-images", "the agent never sees an image, so no screenshots are tried"))
    .addOption(
      forCommand("--seed <number>", "picks the varied conversations and the places in the logs (default: 1)").argParser(
        Number,
      ),
    )
    .addOption(
      forCommand("--conversations <count>", "how many varied conversations to try (default: 4)").argParser(Number),
    )
    .addOption(forCommand("--save <folder>", "write each failure's conversation there"))
    .addOption(forCommand("--rerun <file>", "run only the check and conversation of a saved failure"))
    .option("--json", "print only { checks: [{ id, verdict, detail }] }")
    .action(check);
}
