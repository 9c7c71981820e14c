import { createHash } from "node:crypto";
import { type Message, system, systemPromptLength, type ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { pairGroups, toolNames } from "../conversation/tool-pairs.js";
import { InputError } from "../errors.js";
import type { ScenarioGenerator } from "../generators/generator.js";
import { distinct } from "../group.js";
import { checkClasses } from "../probes/classes.js";
import { drawFrom } from "../probes/draw.js";
import { drawProbes, plantProbes } from "../probes/plant.js";
import type { PlantedProbe, ProbeClass } from "../probes/probe.js";
import { readProbeFile } from "../probes/probe-file.js";
import { loadConversation } from "../transcripts/load.js";
import { type ScenarioRun, upTo } from "./run.js";

export interface ConversationOptions {
  /** The path of an agent's log, or the name of a sample, to use in place of generated rounds. */
  transcript?: string;
  /** Of a log with compactions of its own, take everything instead of the largest context that was sent. */
  wholeHistory?: boolean;
  probesPerClass?: number;
  /** Which classes to plant, built-in ones or yours, by name. Default all. With none, `probeFile` runs alone. */
  classes?: readonly string[];
  /** Probe classes of your own. */
  probes?: readonly ProbeClass[];
  /** A JSON file of questions about facts that already stand in `transcript`. */
  probeFile?: string;
}

export type ScriptLog = Awaited<ReturnType<typeof loadConversation>>;

/** One trial's conversation, before any model has seen it. */
export interface Script {
  prompt: Message[];
  tools: ToolSpec[];
  /** Each generation is a list of turns. */
  generations: Message[][][];
  probes: PlantedProbe[];
  /** The provider's tokens for each o200k token, where a log shows that. */
  tokenScale: number;
}

export interface ScriptPlan extends ConversationOptions {
  gens: number;
  rounds: number;
  resultBytes: number;
  probesPerClass: number;
}

export async function loadLog(
  run: ScenarioRun,
  { transcript, wholeHistory, probeFile }: ConversationOptions,
): Promise<ScriptLog | undefined> {
  if (probeFile && !transcript)
    throw new InputError("PROBES asks about facts in a transcript. Set TRANSCRIPT as well.");
  if (!transcript) return undefined;
  const log = await loadConversation(transcript, {
    history: wholeHistory ? "whole" : "largest-context",
    ...run.generator.logReading,
  });
  run.note(...log.warnings, ...log.repairs.map((repair) => `Repaired in ${log.name}: ${repair}`));
  if (log.tokenScale !== 1)
    run.note(
      `Sizes are estimates: o200k counts times ${log.tokenScale.toFixed(2)}, to match the log's recorded usage.`,
    );
  return log;
}

function chosenClasses(
  { classes, probes = [] }: ConversationOptions,
  { probeClasses }: ScenarioGenerator,
): ProbeClass[] {
  const all = [...probeClasses, ...probes];
  const names = all.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new InputError(`Two probe classes are named "${repeated}". Give yours a name of its own.`);
  return all.filter(({ name }) => classes?.includes(name) ?? true);
}

/** Cuts a log into generations of about equal size. */
function splitLog(messages: readonly Message[], gens: number): Message[][][] {
  const total = countTokens(messages);
  const generations: Message[][][] = upTo(gens).map(() => []);
  let before = 0;
  for (const group of pairGroups(messages)) {
    generations[Math.floor((before / total) * gens)]?.push(group);
    before += countTokens(group);
  }
  return generations.filter((generation) => generation.length > 0);
}

/** A log does not hold its tools' definitions, and a provider wants every tool in the history declared. */
export function toolsFor(messages: readonly Message[], { tools }: ScenarioGenerator): ToolSpec[] {
  const own = [tools.readFile, tools.runCommand];
  const logged = [...new Set(toolNames(messages).values())].filter((name) => own.every((tool) => tool.name !== name));
  return [
    ...own,
    ...logged.map((name) => ({
      name,
      description: `The ${name} tool.`,
      parameters: { type: "object", properties: {} },
    })),
  ];
}

export function writeScript(
  plan: ScriptPlan,
  { generator, seed, trial, log }: { generator: ScenarioGenerator; seed: number; trial: number; log?: ScriptLog },
): Script {
  const { gens, rounds, resultBytes } = plan;
  const { planting, filler, prompts } = generator;
  const taken = new Set<string>();
  const drawn = drawProbes(
    {
      seed,
      trial,
      classes: chosenClasses(plan, generator),
      perClass: plan.probesPerClass,
      gens,
      planting,
      resultBytes,
    },
    taken,
  );
  const draw = drawFrom(seed, `filler ${trial}`, taken);
  const logged = log?.messages ?? [];
  const promptLength = systemPromptLength(logged);
  const turns = log
    ? splitLog(logged.slice(promptLength), gens)
    : upTo(gens).map((generation) =>
        upTo(rounds).map((round) => filler.round(draw, `call_${generation}_${round}`, resultBytes)),
      );
  const { generations, probes } = plantProbes(turns, drawn, { seed, trial, planting });
  const body = generations.flat(2);
  const asked = plan.probeFile ? readProbeFile(plan.probeFile, body, new Set(logged)) : [];
  const planted = [...generator.probeClasses, ...(plan.probes ?? [])].map(({ name }) => name);
  checkClasses(plan.classes, distinct([...planted, ...asked.map((probe) => probe.class)]));
  return {
    prompt: promptLength > 0 ? logged.slice(0, promptLength) : [system(prompts.agentRole)],
    tools: toolsFor(body, generator),
    generations,
    probes: [...probes, ...asked],
    tokenScale: log?.tokenScale ?? 1,
  };
}

export function fingerprint({ generations, probes }: Script): string {
  const questions = probes.map(({ question, accept }) => [question, accept]);
  return createHash("sha256")
    .update(JSON.stringify([generations, questions]))
    .digest("hex")
    .slice(0, 12);
}
