import { fullTextOf, type Message } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { type Draw, drawFrom } from "./draw.js";
import type { PlantedProbe, Probe, ProbeClass } from "./probe.js";
import { mentions } from "./score.js";

const PLACES = 1000;
const QUOTE_LENGTH = 300;

/** How a generator sets facts into a conversation. */
export interface Planting {
  /** One for each probe of a trial. */
  subjects: readonly string[];
  filler(draw: Draw, bytes: number): string;
  /** The generation, of `gens`, for the trial's probe at `position`. */
  generation(probe: { draw: Draw; trial: number; position: number; gens: number }): number;
  /** How far into a generation of this many exchanges a plant may stand, as a share. */
  lastPlace(exchanges: number): number;
}

export interface DrawnProbe extends Probe {
  id: string;
  class: string;
}

export interface ProbePlan {
  seed: number;
  trial: number;
  classes: readonly ProbeClass[];
  perClass: number;
  gens: number;
  planting: Planting;
  /** The size of a tool result that hides a fact. */
  resultBytes: number;
}

/** Draws one trial's probes. Their values go into `taken`, for the filler to avoid. */
export function drawProbes(
  { seed, trial, classes, perClass, gens, planting, resultBytes }: ProbePlan,
  taken: Set<string>,
): DrawnProbe[] {
  const draw = drawFrom(seed, `probes ${trial}`, taken, true);
  const subjects = draw.shuffle(planting.subjects);
  let calls = 0;
  return classes.flatMap(({ name, create }, position) =>
    Array.from({ length: perClass }, (_, index) => {
      const probe = create({
        draw,
        subject: subjects.pop() ?? draw.word(),
        ordinal: (trial - 1) * perClass + index,
        generation: planting.generation({ draw, trial, position: position * perClass + index, gens }),
        callId: () => `call_probe_${++calls}`,
        filler: () => planting.filler(draw, resultBytes),
        resultBytes,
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
  { seed, trial, planting }: Pick<ProbePlan, "seed" | "trial" | "planting">,
): { generations: Message[][][]; probes: PlantedProbe[] } {
  const draw = drawFrom(seed, `places ${trial}`);
  const plants = probes.flatMap(({ plants, fromEnd }) => {
    if (fromEnd !== undefined) return [];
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
      ...plants
        .filter(({ generation }) => generation === index + 1)
        .map(({ messages, place }) => ({ messages, place: place * planting.lastPlace(exchanges.length) })),
    ]
      .sort((a, b) => a.place - b.place)
      .map(({ messages }) => messages),
  );
  const last = planted.at(-1) ?? [];
  // The furthest goes in first, so that it does not count as an exchange behind another.
  for (const { plants, fromEnd } of probes.toSorted((a, b) => (b.fromEnd ?? 0) - (a.fromEnd ?? 0))) {
    if (fromEnd !== undefined) last.splice(Math.max(0, last.length - fromEnd), 0, ...plants.map((one) => one.messages));
  }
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
