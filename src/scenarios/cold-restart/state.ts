import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Transcript } from "../../conversation/transcript.js";
import { InputError, messageOf, parseInput } from "../../errors.js";
import { readJson, writeWhole } from "../../files.js";
import { REASONING_LEVELS } from "../../models/profile.js";
import { usageSchema } from "../../models/usage.js";
import type { ResumedPair } from "./result.js";

const SIDES = ["pruned", "control"] as const;
export type Side = (typeof SIDES)[number];

const sideSchema = z.object({ nonce: z.string(), lastRequestAt: z.number(), usage: usageSchema });
const seedSchema = z.object({
  version: z.literal(1),
  reasoning: z.enum(REASONING_LEVELS),
  pruned: sideSchema,
  control: sideSchema,
});
const resumeSchema = z.object({
  version: z.literal(1),
  requestedAt: z.object({ pruned: z.number(), control: z.number() }),
});

/** One arm as its seed left it. The transcript is JSONL. */
export type SeededArm = z.infer<typeof sideSchema> & { transcript: string };
export type Seed = Pick<z.infer<typeof seedSchema>, "reasoning"> & Record<Side, SeededArm>;

const CURE = "Seed again with PHASE=seed.";

export async function saveSeed(folder: string, seed: Seed): Promise<void> {
  for (const side of SIDES) await writeWhole(join(folder, `${side}.jsonl`), seed[side].transcript);
  // Parsing strips the transcripts. Written last, so that it stands only beside both of them.
  await writeWhole(
    join(folder, "seed.json"),
    `${JSON.stringify(seedSchema.parse({ version: 1, ...seed }), null, 2)}\n`,
  );
}

function readState<Schema extends z.ZodType>(schema: Schema, path: string): z.output<Schema> {
  return parseInput(schema, readJson(path, CURE), `${path} is damaged. ${CURE} The fault`);
}

/** Each arm's idle time counts from its last request, an earlier resume included. */
export async function loadSeed(folder: string): Promise<Seed> {
  const path = join(folder, "seed.json");
  if (!existsSync(path)) {
    throw new InputError(
      `PHASE=resume found no seed at ${path}. Run with PHASE=seed first, or point STATE_DIR at the folder that was seeded.`,
    );
  }
  const seed = readState(seedSchema, path);
  const resumes = (await readdir(folder))
    .filter((name) => /^resume-.*\.json$/.test(name))
    .map((name) => readState(resumeSchema, join(folder, name)));
  const load = async (side: Side): Promise<SeededArm> => {
    const transcript = await Transcript.load(join(folder, `${side}.jsonl`)).catch((error) => {
      throw new InputError(`${messageOf(error)}. ${CURE}`);
    });
    const lastRequestAt = Math.max(seed[side].lastRequestAt, ...resumes.map(({ requestedAt }) => requestedAt[side]));
    return { ...seed[side], lastRequestAt, transcript: transcript.toJsonl() };
  };
  return { reasoning: seed.reasoning, pruned: await load("pruned"), control: await load("control") };
}

export async function saveResume(folder: string, requestedAt: Record<Side, number>, pair: ResumedPair): Promise<void> {
  const stamp = new Date().toISOString().replaceAll(":", "-");
  await writeWhole(
    join(folder, `resume-${stamp}.json`),
    `${JSON.stringify({ version: 1, requestedAt, ...pair }, null, 2)}\n`,
  );
}
