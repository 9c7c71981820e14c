import type { Json, JsonObject } from "../conversation/message.js";
import { fieldsOf } from "./wire/body.js";

const MAX_DEPTH = 8;
const MAX_LENGTH = 100;

function list(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function least(value: Json | undefined): number {
  return Math.min(Math.max(Number(value) || 0, 0), MAX_LENGTH);
}

function sampleNumber({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonObject): number {
  const low = Number(minimum ?? exclusiveMinimum ?? Number.NEGATIVE_INFINITY);
  const high = Number(maximum ?? exclusiveMaximum ?? Number.POSITIVE_INFINITY);
  if (low < 1 && high > 1) return 1;
  const inside = Number.isFinite(low + high) ? (low + high) / 2 : Number.isFinite(low) ? low + 1 : high - 1;
  return type === "integer" ? Math.round(inside) : inside;
}

/** A small value that fits a JSON Schema's types, choices, ranges and lengths. Patterns and formats are not read. */
export function sampleOf(schema: JsonObject, root = schema, depth = 0): Json {
  if (depth > MAX_DEPTH) return null;
  const inner = (part: Json | undefined): Json => sampleOf(fieldsOf(part), root, depth + 1);
  if (typeof schema.$ref === "string") {
    const [, ...names] = schema.$ref.split("/");
    return inner(names.reduce<Json | undefined>((part, name) => fieldsOf(part)[name], root));
  }
  const given = schema.const ?? list(schema.enum)[0] ?? schema.default;
  if (given !== undefined) return given;
  const [branch] = list(schema.anyOf ?? schema.oneOf ?? schema.allOf);
  if (branch && !schema.properties) return inner(branch);
  switch (list(schema.type)[0] ?? schema.type) {
    case "string":
      return "simulated".padEnd(least(schema.minLength), "x").slice(0, Number(schema.maxLength ?? MAX_LENGTH));
    case "integer":
    case "number":
      return sampleNumber(schema);
    case "boolean":
      return true;
    case "null":
      return null;
    case "array":
      return Array(depth < 3 ? least(schema.minItems) : Math.min(least(schema.minItems), 1)).fill(inner(schema.items));
    default:
      return Object.fromEntries(
        list(schema.required).map((name) => [name, inner(fieldsOf(schema.properties)[String(name)])]),
      );
  }
}
