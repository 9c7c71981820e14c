import { z } from "zod";
import { parseEntry, type Reading } from "./reading.js";

function namesIn(schema: unknown): string[] {
  if (schema instanceof z.ZodObject)
    return Object.entries(schema.shape).flatMap(([name, of]) => [name, ...namesIn(of)]);
  const wrapper = schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodArray;
  return wrapper ? namesIn(schema.unwrap()) : [];
}

function holdsSomething(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).some(holdsSomething) : Boolean(value);
}

/**
 * Parses a format's usage, and names each field that holds something and is neither in the schema nor `harmless`,
 * since it may stand for a charge.
 */
export function usageParser<Schema extends z.ZodType>(
  schema: Schema,
  harmless: readonly string[] = [],
): (logged: unknown, reading: Reading) => z.output<Schema> {
  const known = new Map([
    ...namesIn(schema).map((name) => [name, true] as const),
    ...harmless.map((name) => [name, false] as const),
  ]);
  function check(fields: object, path: string, reading: Reading): void {
    for (const name in fields) {
      const value = (fields as Record<string, unknown>)[name];
      const read = Array.isArray(fields) || known.get(name);
      if (read && typeof value === "object" && value) check(value, `${path}${name}.`, reading);
      else if (read === undefined && holdsSomething(value)) {
        reading.doubt(
          `the usage field ${(path + name).slice(0, 80)} is not understood, so it adds nothing to the bill`,
        );
      }
    }
  }
  return (logged, reading) => {
    const parsed = parseEntry(schema, logged, "its usage is malformed");
    check(logged as object, "", reading);
    return parsed;
  };
}

/** Names a total that is not the sum of its parts, which are what is billed. */
export function checkTotal(reading: Reading, name: string, total: number | null | undefined, parts: number): void {
  if (total && Math.abs(total - parts) > 1e-6) {
    reading.doubt(`${name} is not the sum of its parts, which are what is billed`, `${total} against ${parts}`);
  }
}
