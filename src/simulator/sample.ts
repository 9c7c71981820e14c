import type { Json, JsonObject } from "../conversation/message.js";
import { fieldsOf } from "../wire/body.js";

/** A schema may refer to itself, or ask for any length. */
const MAX_VALUES = 1000;
const MAX_DEPTH = 12;
const FILLED_DEPTH = 5;
const MAX_LENGTH = 100;

function list(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function bound(value: Json | undefined, otherwise: number): number {
  return typeof value === "number" ? value : otherwise;
}

function sampleNumber({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonObject): number {
  const low = bound(minimum ?? exclusiveMinimum, Number.NEGATIVE_INFINITY);
  const high = bound(maximum ?? exclusiveMaximum, Number.POSITIVE_INFINITY);
  if (low < 1 && high > 1) return 1;
  const step = Math.min(1, (high - low) / 2);
  const inside = low >= 1 || high - low <= 2 ? low + step : high - step;
  return type === "integer" ? Math.round(inside) : inside;
}

/** Stands for the schema of a response format that has none. */
export const ANY_OBJECT: JsonObject = { properties: { summary: { type: "string" } } };

/**
 * A small value that fits a JSON Schema's types, choices, ranges and lengths. Patterns and formats are not read.
 * `write` gives the text of each string, by its number. Optional fields and lists are then filled too.
 */
export function sampleOf(root: JsonObject, write?: (index: number) => string): Json {
  let values = 0;
  let strings = 0;

  function sample(schema: JsonObject, depth: number): Json {
    if (++values > MAX_VALUES || depth > MAX_DEPTH) return null;
    const inner = (part: Json | undefined): Json => sample(fieldsOf(part), depth + 1);
    if (typeof schema.$ref === "string") {
      const [, ...names] = schema.$ref.split("/");
      return inner(names.reduce<Json | undefined>((part, name) => fieldsOf(part)[name], root));
    }
    const given = schema.const ?? list(schema.enum)[0] ?? (write ? undefined : schema.default);
    if (given !== undefined) return given;
    const [branch] = list(schema.anyOf ?? schema.oneOf ?? schema.allOf);
    if (branch && !schema.properties) return inner(branch);
    const length = Math.min(bound(schema.minLength ?? schema.minItems, 0), MAX_LENGTH);
    // Not deeper, or a schema that refers to itself would never end.
    const filling = write && depth < FILLED_DEPTH;
    switch (list(schema.type)[0] ?? schema.type) {
      case "string":
        return (write?.(strings++) ?? "simulated").padEnd(length, "x").slice(0, bound(schema.maxLength, Infinity));
      case "integer":
      case "number":
        return sampleNumber(schema);
      case "boolean":
        return true;
      case "null":
        return null;
      case "array":
        return Array.from({ length: Math.max(length, filling ? 1 : 0) }, () => inner(schema.items));
      default: {
        const names = (filling ? Object.keys(fieldsOf(schema.properties)) : list(schema.required)).filter(
          (name) => typeof name === "string",
        );
        return Object.fromEntries(names.map((name) => [name, inner(fieldsOf(schema.properties)[name])]));
      }
    }
  }
  return sample(root, 0);
}
