import { type Command, InvalidArgumentError } from "commander";
import { DEFAULT_MARGIN } from "../compare/compare.js";
import { type GateOptions, gateReports } from "../compare/gate.js";
import { renderComment } from "../report/comparison/comment.js";
import { readReport } from "../results/read.js";
import { runSchema } from "../run/settings/run.js";
import { parseVariables, readVariables } from "../run/settings/variables.js";

function parseMargin(text: string): number {
  if (/^(0|0?\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a share from 0 to below 1, such as 0.1 for ten points.");
}

function parseRise(text: string): number {
  const [, amount, percent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const rise = Number(amount) / (percent ? 100 : 1);
  if (rise < 10) return rise;
  throw new InvalidArgumentError("Give a share below 10 or a percentage, such as 0.2 or 20%.");
}

function addClasses(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((name) => name.trim())];
}

function compare(oldPath: string, newPath: string, flags: GateOptions & { json?: boolean; strict?: boolean }): void {
  const settings = parseVariables(runSchema.pick({ STRICT: true, QUOTE_LOGS: true }), readVariables(process.cwd()));
  const { json, strict = settings.STRICT, quoteLogs = settings.QUOTE_LOGS, ...options } = flags;
  const gate = gateReports(readReport(oldPath), readReport(newPath), { ...options, quoteLogs });
  process.stdout.write(json ? `${JSON.stringify(gate, null, 2)}\n` : renderComment(gate));
  if (gate.verdict === "fail" || (strict && gate.verdict !== "pass")) process.exitCode = 1;
}

export function register(program: Command): void {
  program
    .command("compare")
    .description("compare the facts kept, the cost and the cache use of two runs, as Markdown for a pull request")
    .argument("<OLD.json>", "the report.json from before the change")
    .argument("<NEW.json>", "the report.json from after it")
    .option("--margin <share>", "the loss of facts that is tolerated", parseMargin, DEFAULT_MARGIN)
    .option(
      "--critical <class>",
      "a kind of fact, such as user-constraint, of which no loss is tolerated; repeat it, or use commas",
      addClasses,
    )
    .option("--max-cost-rise <share>", "the rise in a conversation's bill that is tolerated, such as 0.2", parseRise)
    .option("--allow-removed", "do not fail for a test that only the old report has")
    .option("--strict", 'exit 1 for "not yet known" too; STRICT=1 does the same')
    .option("--quote-logs", "let the comment quote text from your own logs; QUOTE_LOGS=1 does the same")
    .option("--json", "print JSON in place of Markdown")
    .addHelpText(
      "after",
      "\nExits 1 when facts were lost or the cost rose past a limit, or a test newly fails, needs recording or was removed.",
    )
    .action(compare);
}
