import { type Compactor, named } from "../../compaction/compactor.js";
import { commandName } from "../command.js";
import type { EnvironmentOptions } from "../environment.js";
import { type Launch, launchCommand } from "./launch.js";
import { parseReadOnlyTools } from "./read-only.js";
import { type NamedTool, parseNamedTool } from "./reader.js";

export interface AgentOptions extends EnvironmentOptions {
  /** How reports and fixtures know the agent. By default, the command without its folders. */
  name?: string;
  /** The tool that reads a file, where its name does not show it: `NAME`, or `NAME={"file": "{{path}}"}`. */
  tool?: string;
  /** The agent's tools that only read or search. The model that answers questions may call them to fetch what was stored. */
  readOnlyTools?: readonly string[];
}

export interface AgentSubject {
  launch: Launch;
  tool: NamedTool | undefined;
  readOnlyTools?: readonly string[];
}

export function asCompactor(name: string, agent: AgentSubject): Compactor {
  const refuse = (): never => {
    throw new Error(
      "A whole agent cannot be handed messages to fold. Pass it, unwrapped, to probeSurvival or foldCost.",
    );
  };
  return Object.assign(named(name, refuse), { agent });
}

/** A whole agent, as the `compactor` of `probeSurvival` or `foldCost`: a shell command that runs one user turn. */
export function agentCompactor(
  command: string,
  { name, tool, readOnlyTools = [], passEnv }: AgentOptions = {},
): Compactor {
  const agent = {
    launch: launchCommand(command, { passEnv }),
    tool: tool === undefined ? undefined : parseNamedTool(tool),
    readOnlyTools: parseReadOnlyTools(readOnlyTools),
  };
  return asCompactor(name ?? commandName(command).replace(/["']/g, ""), agent);
}

export function agentOf(compactor: Compactor | string | undefined): AgentSubject | undefined {
  return (compactor as { agent?: AgentSubject } | undefined)?.agent;
}
