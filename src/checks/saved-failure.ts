import { z } from "zod";
import { messageSchema } from "../conversation/message.js";
import { InputError, parseInput } from "../errors.js";
import { readJson, writeWhole } from "../files.js";
import type { CalibratedCompactor } from "./calibrate.js";
import { CHECK_IDS, type CheckId } from "./list.js";
import type { CheckedFold } from "./record.js";
import { nextTick } from "./series.js";
import { conditionsSchema } from "./settings.js";
import { behaviourSchema } from "./summariser.js";

const VERSION = 1;
const CURE = "It should be a file that --save wrote.";

const stepSchema = z.object({
  /** Whether `messages` follow the previous step's result, or are a conversation of their own. */
  continues: z.boolean(),
  messages: z.array(messageSchema),
  behaviour: behaviourSchema,
  target: z.int().positive().optional(),
  origin: z.string().optional(),
});
const savedSchema = z.object({
  check: z.enum(CHECK_IDS),
  ...conditionsSchema.shape,
  steps: z.array(stepSchema).min(1),
});

/** One fold, as data. */
export type SavedStep = z.infer<typeof stepSchema>;

export function stepsOf(folds: readonly CheckedFold[]): SavedStep[] {
  return folds.map(({ job: { after, added = [], behaviour = {}, target, origin } }) => ({
    continues: after !== undefined,
    behaviour,
    target,
    origin,
    messages: [...added],
  }));
}

export async function replay(
  subject: CalibratedCompactor,
  steps: readonly SavedStep[],
  apartInTime = false,
): Promise<CheckedFold[]> {
  const folds: CheckedFold[] = [];
  for (const { continues, messages, ...job } of steps) {
    const last = folds.at(-1);
    if (last && apartInTime && !continues) await nextTick(last);
    folds.push(await subject.run({ ...job, added: messages, after: continues ? last : undefined }));
  }
  return folds;
}

export async function saveFailure(
  path: string,
  check: CheckId,
  subject: CalibratedCompactor,
  folds: readonly CheckedFold[],
): Promise<void> {
  const saved = { version: VERSION, check, ...conditionsSchema.parse(subject), steps: stepsOf(folds) };
  await writeWhole(path, `${JSON.stringify(saved, null, 2)}\n`);
}

export function readFailure(path: string): z.infer<typeof savedSchema> {
  const json = readJson(path, CURE);
  const { version } = parseInput(z.object({ version: z.int() }), json, `${path} is no saved failure`);
  if (version > VERSION) throw new InputError(`${path} was saved by a newer foldcheck. Update this one.`);
  return parseInput(savedSchema, json, `${path} is no saved failure`);
}
