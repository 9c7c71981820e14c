import type { z } from "zod";
import { parseInput, unknownName } from "../errors.js";
import { CHECK_IDS, type CheckId } from "./list.js";
import { type CheckSettings, settingsSchema } from "./settings.js";

export interface CheckOptions extends Omit<z.input<typeof settingsSchema>, "accept"> {
  /** Checks whose failure is a deliberate limit. */
  accept?: readonly CheckId[];
}

export function parseCheckOptions(options: CheckOptions): CheckSettings {
  const parsed = parseInput(settingsSchema, options, "Bad check option");
  const unknown = parsed.accept.find((id) => !CHECK_IDS.includes(id as CheckId));
  if (unknown !== undefined) throw unknownName("check", unknown, CHECK_IDS);
  return parsed;
}
