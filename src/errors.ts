import { inspect } from "node:util";
import type { z } from "zod";

/** The user's input is wrong. The message names the cause, the place and the cure, so no stack is shown. */
export class InputError extends Error {
  override readonly name: string = "InputError";

  constructor(message: string) {
    super(message);
    this.stack = `${this.name}: ${message}`;
  }
}

/** Anything can be thrown: an SDK's plain `{ message }`, or an `Error` of another realm. */
export function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  return "message" in error && typeof error.message === "string" ? error.message : inspect(error);
}

/** Parses `value`, or throws an `InputError` that opens with `subject` and names the first wrong fields. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  subject: string,
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw new InputError(`${subject}: ${problems.join("; ")}`);
}

export function unknownName(kind: string, name: string, valid: readonly string[]): InputError {
  return new InputError(`Unknown ${kind} "${name}". Valid: ${valid.join(", ")}.`);
}
