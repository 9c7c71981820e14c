import { type Command, InvalidArgumentError } from "commander";
import { DEFAULT_MARGIN } from "../compare/compare.js";
import { gateReports } from "../compare/gate.js";
import { renderComment } from "../report/comparison/comment.js";
import { readReport } from "../results/read.js";

function parseMargin(text: string): number {
  if (/^(0|0?\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a share from 0 to below 1, such as 0.1 for ten points.");
}

export function register(program: Command): void {
  program
    .command("compare")
    .description("compare two runs in survival, cost and cache ratio, as Markdown for a pull request")
    .argument("<OLD.json>", "the report.json from before the change")
    .argument("<NEW.json>", "the report.json from after it")
    .option("--margin <share>", "the loss of facts that is tolerated", parseMargin, DEFAULT_MARGIN)
    .option("--json", "print JSON in place of Markdown")
    .addHelpText("after", "\nExits 1 when survival fell by more than the margin, or a test newly fails or breaks.")
    .action((oldPath: string, newPath: string, { margin, json }: { margin: number; json?: boolean }) => {
      const gate = gateReports(readReport(oldPath), readReport(newPath), margin);
      process.stdout.write(json ? `${JSON.stringify(gate, null, 2)}\n` : renderComment(gate));
      if (gate.verdict === "fail") process.exitCode = 1;
    });
}
