import { type Launch, launchCommand } from "../../subjects/agent/launch.js";
import { parseNamedTool } from "../../subjects/agent/reader.js";
import type { AgentEvidence, Check } from "../check.js";
import { type Finding, failure, faultless, firstFault, reportOn } from "../engine.js";
import { CHECK_IDS, CHECKS, type CheckId } from "../list.js";
import { type CheckOptions, parseCheckOptions } from "../options.js";
import { pricingOf } from "./cache.js";
import { brokeOff, type ObservedAgent, observe } from "./observe.js";
import { type AgentReport, agentFigures } from "./report.js";
import { refusedElsewhere, varyingLinesOf } from "./requests.js";

export { describeAgent } from "./report.js";

export interface AgentCheckOptions extends CheckOptions {
  /** The tool that reads a file, where its name does not show it: `NAME`, or `NAME={"file": "{{path}}"}`. */
  tool?: string;
}

/** An agent starts more slowly than a compactor. */
const TIMEOUT_MS = 60_000;

/** The verdict of every check that finds no fault in a conversation that broke off or was never folded. */
function unfinished(agent: ObservedAgent): Finding | undefined {
  const message = agent.problem?.message ?? "";
  if (brokeOff(agent)) return { verdict: "error", detail: message };
  return agent.folds.length > 0
    ? undefined
    : { verdict: "inconclusive", detail: `The agent never compacted. ${message}`.trim() };
}

async function examine(check: Check, agent: ObservedAgent): Promise<Finding> {
  const conversations = check.observe?.(agent) ?? [{ folds: agent.folds }];
  if (typeof conversations === "string") return unfinished(agent) ?? { verdict: "skipped", detail: conversations };
  const traits = { varyingLines: varyingLinesOf(agent), pricing: pricingOf(agent) };
  const seen: AgentEvidence[] = [];
  for await (const evidence of conversations) {
    const { folds, fault } = evidence;
    const found = firstFault(check, traits, folds) ?? (fault && { fault });
    if (found) return failure(check, found);
    seen.push(evidence);
  }
  const doubt = seen.find((evidence) => evidence.doubt)?.doubt;
  const series = seen.map(({ folds }) => folds);
  return (
    unfinished(agent) ??
    (doubt ? { verdict: "inconclusive", detail: doubt } : faultless(check, traits, series, seen[0]?.passed))
  );
}

/** Checks a whole agent, given as a shell command, by playing its user and its model. The last argument is for tests. */
export async function checkAgent(
  command: string,
  { tool, timeoutMs = TIMEOUT_MS, ...options }: AgentCheckOptions = {},
  { launch = launchCommand(command), ids = CHECK_IDS }: { launch?: Launch; ids?: readonly CheckId[] } = {},
): Promise<AgentReport> {
  const { accept, ...given } = parseCheckOptions({ ...options, timeoutMs });
  const settings = { ...given, launch, tool: tool === undefined ? undefined : parseNamedTool(tool) };
  const agent = await observe(settings);
  const warnings = new Set([...agent.warnings, ...refusedElsewhere(agent)]);
  return { ...(await reportOn(ids, (id) => examine(CHECKS[id], agent), { accept, warnings })), ...agentFigures(agent) };
}
