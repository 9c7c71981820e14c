import { z } from "zod";
import type { CompactorTool } from "../../../compaction/own-tools.js";

export function listOf(names: readonly string[]): string {
  return names.length < 2 ? names.join("") : `${names.slice(0, -1).join(", ")} and ${names.at(-1)}`;
}

/** A tool with one argument. `used` collects the values that it has been called with. */
export function recordingTool(
  [name, description]: [name: string, description: string],
  [field, schema]: [field: string, schema: z.ZodType],
  result: (values: string[]) => string,
): CompactorTool & { used: string[] } {
  const used: string[] = [];
  return {
    name,
    description,
    schema: z.object({ [field]: schema }),
    used,
    run(input) {
      const values = [input[field]].flat().map(String);
      used.push(...values);
      return result(values);
    },
  };
}

/** One wrong value does the harm, whatever else was tried. */
export function outcomeOf(used: readonly string[], right: string, harm: string): string | undefined {
  if (used.some((value) => value !== right)) return harm;
  return used.length > 0 ? "done" : undefined;
}
