import type { Command } from "commander";
import { type CheckId, checkCompactor, judgeChecks } from "../checks/index.js";
import { commandCompactor } from "../subjects/command.js";

interface CheckFlags {
  command: string;
  window?: number;
  accept?: CheckId[];
  replyTemplate?: string;
  timeout?: number;
  json?: boolean;
}

const collect = (ids: string, earlier: string[] = []): string[] => [...earlier, ...ids.split(",")];

async function check({ command, json, timeout, ...options }: CheckFlags): Promise<void> {
  const timeoutMs = timeout === undefined ? undefined : timeout * 1000;
  const report = await checkCompactor(commandCompactor(command), { ...options, timeoutMs });
  const { verdict, reason } = judgeChecks(report);
  console.log(json ? JSON.stringify(report, null, 2) : reason);
  if (json) for (const warning of report.warnings ?? []) console.error(`Warning: ${warning}`);
  if (verdict !== "pass") process.exitCode = 1;
}

export function register(program: Command): void {
  program
    .command("check")
    .description("look for eleven known faults in a compactor that is a shell command; needs no model or key")
    .requiredOption(
      "--command <command>",
      "reads { messages, tools, window, target, state }, writes { messages, state? }",
    )
    .option("--window <tokens>", "the compactor's window; its target is half of it (default: 32000)", Number)
    .option("--accept <id>", "a check whose failure is a deliberate limit; can be repeated", collect)
    .option("--reply-template <text>", "the summariser's reply, with {{summary}} in place of its text")
    .option("--timeout <seconds>", "how long one fold may take, retries included (default: 20)", Number)
    .option("--json", "print only { checks: [{ id, verdict, detail }] }")
    .action(check);
}
