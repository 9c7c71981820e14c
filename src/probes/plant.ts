import { fullTextOf, type Message } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { drawFrom } from "./draw.js";
import { fillerCode } from "./filler.js";
import type { PlantedProbe, Probe, ProbeClass } from "./probe.js";
import { mentions } from "./score.js";

const PLANTING_GENERATIONS = 3;
const PLACES = 1000;
const QUOTE_LENGTH = 300;
const SUBJECTS = (
  "billing search export login upload metrics calendar pricing inbox backup gallery checkout catalog alerts " +
  "refunds ledger routing profile signup reports coupons ratings payroll tracking"
).split(" ");

export interface DrawnProbe extends Probe {
  id: string;
  class: string;
}

export interface ProbePlan {
  seed: number;
  trial: number;
  classes: readonly ProbeClass[];
  perClass: number;
  /** The size of a tool result that hides a fact. */
  resultBytes: number;
}

/** Draws one trial's probes. Their values go into `taken`, for the filler to avoid. */
export function drawProbes(
  { seed, trial, classes, perClass, resultBytes }: ProbePlan,
  taken: Set<string>,
): DrawnProbe[] {
  const draw = drawFrom(seed, `probes ${trial}`, taken, true);
  const subjects = draw.shuffle(SUBJECTS);
  let calls = 0;
  return classes.flatMap(({ name, create }) =>
    Array.from({ length: perClass }, (_, index) => {
      const probe = create({
        draw,
        subject: subjects.pop() ?? draw.word(),
        ordinal: (trial - 1) * perClass + index,
        generation: draw.int(1, PLANTING_GENERATIONS),
        callId: () => `call_probe_${++calls}`,
        filler: () => fillerCode(draw, resultBytes),
      });
      if (probe.accept.some((value) => value.trim() === ""))
        throw new InputError(`A probe of the class ${name} accepts an empty answer.`);
      return { ...probe, id: `${name}-${index + 1}`, class: name };
    }),
  );
}

/** A long message is quoted by the lines that hold a value. */
export function quote(message: Message, values: readonly string[]): string {
  const text = fullTextOf(message);
  if (text.length <= QUOTE_LENGTH) return text;
  const lines = text.split("\n").filter((line) => mentions(line, values));
  return `… ${(lines.join("\n") || text).slice(0, QUOTE_LENGTH)} …`;
}

/** Puts each plant between two exchanges of its generation. A generation is a list of exchanges. */
export function plantProbes(
  generations: readonly Message[][][],
  probes: readonly DrawnProbe[],
  { seed, trial }: Pick<ProbePlan, "seed" | "trial">,
): { generations: Message[][][]; probes: PlantedProbe[] } {
  const draw = drawFrom(seed, `places ${trial}`);
  const plants = probes.flatMap(({ plants }) => {
    const places = plants.map(() => draw.int(0, PLACES - 1) / PLACES).sort((a, b) => a - b);
    return plants.map(({ generation, messages }, index) => ({
      generation: Math.min(Math.max(generation, 1), generations.length),
      place: places[index] ?? 0,
      messages,
    }));
  });
  const planted = generations.map((exchanges, index) =>
    [
      ...exchanges.map((messages, at) => ({ messages, place: (at + 1) / (exchanges.length + 1) })),
      ...plants.filter(({ generation }) => generation === index + 1),
    ]
      .sort((a, b) => a.place - b.place)
      .map(({ messages }) => messages),
  );
  const positions = new Map(planted.flat(2).map((message, index) => [message, index]));
  const positionOf = (message: Message | undefined): number => (message && positions.get(message)) ?? -1;
  return {
    generations: planted,
    probes: probes.map(({ plants, ...probe }) => {
      const messages = plants.flatMap((plant) => plant.messages);
      const holder =
        messages.findLast((message) => mentions(fullTextOf(message), probe.accept)) ?? plants.at(-1)?.messages[0];
      return {
        ...probe,
        planted: plants.map((plant) =>
          plant.messages.map((message) => `${message.role}: ${quote(message, probe.accept)}`).join("\n"),
        ),
        valueAt: positionOf(holder),
        settledAt: positionOf(messages.at(-1)) + 1,
      };
    }),
  };
}
