import type { Draw } from "../../probes/draw.js";

// Lines of tool output. A fact is one line among many of its shape, so it cannot be told by its looks.

/** Parts of the service that no probe is about. */
const OTHERS = (
  "accounts archive audit basket comments contacts currency delivery feedback invoices labels notices " +
  "orders partners payments reminders reviews sessions settings shipping stock support taxes vouchers"
).split(" ");
const SYMPTOMS = [
  "requests time out when the queue is full",
  "the same message is delivered twice",
  "totals are rounded the wrong way",
  "the page is empty after signing in again",
  "dates are shown in the wrong time zone",
  "memory grows until the worker restarts",
];
const CHANGES = [
  "add an index on the creation date",
  "make the owner column optional",
  "split the address into its own table",
  "drop the unused status history",
  "copy the old records into the new table",
];
const PURPOSES = [
  "keeps the old response format",
  "turns on the second retry queue",
  "writes every change to the audit log",
  "lets support staff see the history",
  "sends large requests in batches",
];
const SETTINGS = {
  Quota: "requests allowed for each customer in a day",
  Timeout: "milliseconds before a request is given up",
  PageSize: "records returned in a single response",
  Backlog: "messages that may wait in the queue",
};
type Setting = keyof typeof SETTINGS;

export function otherPart(draw: Draw): string {
  return draw.pick(OTHERS);
}

export function ticketLine(draw: Draw, ticket = draw.ticket(), part = otherPart(draw)): string {
  return `${ticket}  open  ${part}: ${draw.pick(SYMPTOMS)}`;
}

export function constantLine(part: string, setting: Setting, value: string): string {
  return `export const ${part}${setting} = ${value}; // ${SETTINGS[setting]}`;
}

/** Gives a different constant each time, until the names run out. */
export function otherConstants(draw: Draw): () => string {
  const names = draw.shuffle(OTHERS.flatMap((part) => Object.keys(SETTINGS).map((setting) => ({ part, setting }))));
  return () => {
    const { part, setting } = names.pop() ?? { part: draw.word(), setting: "Quota" };
    return constantLine(part, setting as Setting, draw.number());
  };
}

export function migrationLine(draw: Draw, name = draw.word(), outcome = "applied"): string {
  return `migration ${name} (${draw.pick(CHANGES)}): ${outcome}`;
}

export function flagLine(draw: Draw, name = draw.word(), state = "present"): string {
  return `flag ${name}, which ${draw.pick(PURPOSES)}: ${state}`;
}

export function pluginLine(
  draw: Draw,
  name = draw.word(),
  finding = "not tried yet, so it is still a suspect",
): string {
  return `plugin ${name}, loaded by the ${otherPart(draw)} worker: ${finding}`;
}

export function buildLine(draw: Draw, name = draw.word()): string {
  return `deployed build ${name}, which ${draw.pick(PURPOSES)}`;
}

/** Lines of at least `bytes` bytes in all. */
export function linesOf(bytes: number, line: () => string): string[] {
  const lines: string[] = [];
  for (let size = 0; size < bytes; size += (lines.at(-1) as string).length + 1) lines.push(line());
  return lines;
}

/** `fact` in the first, middle or last third of its look-alikes, by turns, so that clipping a result shows. */
export function among(
  { draw, ordinal, resultBytes }: { draw: Draw; ordinal: number; resultBytes: number },
  fact: string,
  line: () => string,
): string {
  const lines = linesOf(resultBytes - fact.length, line);
  const at = Math.round((lines.length * ((ordinal % 3) + draw.int(0, 100) / 100)) / 3);
  return lines.toSpliced(at, 0, fact).join("\n");
}
