import { isDeepStrictEqual } from "node:util";
import { type ToolCall, toolInput } from "./message.js";

// What our message holds and another format has no field for travels in that format as notes.

export type Fields = Record<string, unknown>;

export function fieldsIn(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

/** The fields in which `ours` differs from what is read back without notes. Null marks one that it lacks. */
export function notesFor(ours: object, readBack: object): Fields | undefined {
  const [wanted, got] = [ours as Fields, readBack as Fields];
  const differing = Object.keys({ ...got, ...wanted }).filter((key) => !isDeepStrictEqual(wanted[key], got[key]));
  return differing.length > 0 ? Object.fromEntries(differing.map((key) => [key, wanted[key] ?? null])) : undefined;
}

/** Whether two texts of a call's arguments become the same object. */
export function sameArguments(a: string, b: string): boolean {
  return JSON.stringify(toolInput(a)) === JSON.stringify(toolInput(b));
}

export function withNotes<Read extends object>(read: Read, notes: unknown): Read {
  if (!notes) return read;
  const noted = { ...fieldsIn(notes) };
  // The model's own spelling of the arguments holds only as long as nobody has edited them.
  if (noted.arguments !== undefined && !sameArguments(String(noted.arguments), (read as ToolCall).arguments))
    delete noted.arguments;
  return Object.fromEntries(Object.entries({ ...read, ...noted }).filter(([, value]) => value !== null)) as Read;
}

/** Puts notes under the key `foldcheck`. */
export function noted<Holder extends object>(holder: Holder, foldcheck: Fields | undefined): Holder {
  return foldcheck ? { ...holder, foldcheck } : holder;
}
