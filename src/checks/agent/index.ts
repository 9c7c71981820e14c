import { type Launch, launchCommand } from "../../subjects/agent/launch.js";
import { parseNamedTool } from "../../subjects/agent/reader.js";
import { type CheckOptions, parseCheckOptions } from "../index.js";
import { keepsIntact } from "../intact-check.js";
import { showsEverything } from "../memory-checks.js";
import { inventsNothing } from "../origin-checks.js";
import { CHECK_IDS, type CheckId, type CheckResult } from "../report.js";
import { survivesFailedSummaries } from "./failure-check.js";
import { type AgentCheck, type AgentFinding, asForCompactors, skipped, unproven } from "./finding.js";
import { carriesFactsForward, keepsItsTask } from "./memory-checks.js";
import { type AgentSettings, type Observation, observe } from "./observe.js";
import { type AgentReport, measure } from "./report.js";
import { keepsItsPrefix, keepsSystemPrompt, refusedElsewhere, sendsValidRequests } from "./request-checks.js";
import { boundsItsSummary, foldsInTime, makesRoom, staysInItsWindow } from "./size-checks.js";

export { describeAgent } from "./report.js";

export interface AgentCheckOptions extends CheckOptions {
  /** The tool that reads a file, where its name does not show it: `NAME`, or `NAME={"file": "{{path}}"}`. */
  tool?: string;
}

/** An agent starts more slowly than a compactor. */
const TIMEOUT_MS = 60_000;

const CHECKS: Record<CheckId, AgentCheck> = {
  "valid-request": sendsValidRequests,
  "keeps-system": keepsSystemPrompt,
  "keeps-task": keepsItsTask,
  "shows-everything": asForCompactors(showsEverything),
  "carries-forward": carriesFactsForward,
  "fits-window": staysInItsWindow,
  shrinks: makesRoom,
  "stays-bounded": boundsItsSummary,
  "survives-failure": survivesFailedSummaries,
  idempotent: () => skipped("From outside, an agent cannot be made to fold with nothing new."),
  deterministic: keepsItsPrefix,
  "keeps-intact": asForCompactors(keepsIntact),
  "triggers-in-time": foldsInTime,
  "shows-failures": () => skipped("The scripted calls only read files, and none of them fails."),
  "keeps-pinned": () => skipped("The scripted calls use one tool, so no other can be pinned."),
  "no-leaks": () => skipped("Each conversation has a home folder of its own, so it has nothing to leak through."),
  "invents-nothing": asForCompactors(inventsNothing),
};
/** These can find a fault in the requests alone. */
const NEEDS_NO_FOLD: CheckId[] = ["valid-request", "fits-window", "deterministic", "triggers-in-time"];

/** A fault that was seen stands. Nothing passes on a conversation that broke off or was never folded. */
async function judge(id: CheckId, seen: Observation, settings: AgentSettings): Promise<AgentFinding> {
  const { problem, folds } = seen;
  const broke = problem && problem.kind !== "overflowed";
  const cut: AgentFinding | undefined = broke
    ? { verdict: "error", detail: problem.message }
    : folds.length === 0
      ? unproven(`The agent never folded. ${problem?.message ?? ""}`.trim())
      : undefined;
  if (cut && (folds.length === 0 ? !NEEDS_NO_FOLD.includes(id) : id === "survives-failure")) return cut;
  const finding = await CHECKS[id](seen, settings);
  return finding.verdict === "fail" ? finding : (cut ?? finding);
}

/** Checks a whole agent, given as a shell command, by playing its user and its model. The last argument is for tests. */
export async function checkAgent(
  command: string,
  { tool, timeoutMs = TIMEOUT_MS, ...options }: AgentCheckOptions = {},
  { launch = launchCommand(command), ids = CHECK_IDS }: { launch?: Launch; ids?: readonly CheckId[] } = {},
): Promise<AgentReport> {
  const { accept, ...given } = parseCheckOptions({ ...options, timeoutMs });
  const settings = { ...given, launch, tool: tool === undefined ? undefined : parseNamedTool(tool) };
  const seen = await observe(settings);
  const checks: CheckResult[] = [];
  for (const id of ids) {
    const { verdict, detail } = await judge(id, seen, settings);
    checks.push({ id, verdict: verdict === "fail" && accept.includes(id) ? "accepted" : verdict, detail });
  }
  const warnings = [...seen.warnings, ...refusedElsewhere(seen)];
  return { checks, ...(warnings.length > 0 && { warnings }), ...measure(seen) };
}
