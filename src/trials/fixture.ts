import { z } from "zod";
import { InputError, messageOf, parseInput } from "../errors.js";
import { readJson, writeWhole } from "../files.js";
import type { ScenarioGenerator } from "../generators/generator.js";
import { generatorOf, NEWEST_GENERATOR } from "../generators/generators.js";
import { profileSchema } from "../models/profile.js";
import type { Exchange } from "../models/transport.js";
import { byCodeUnit } from "../strings.js";
import { eventsSchema, joinEvents, splitEvents } from "./events.js";
import { layOut } from "./layout.js";
import { createPacker, createUnpacker, sharedSchema } from "./pack.js";
import { trialDefaultsSchema } from "./trials.js";

export const FIXTURE_FORMAT = "foldcheck-fixture";
const FORMAT_VERSION = 2;
/** A line for each call, and for each batch of shared text. */
const LINE_BREAKS = { profiles: 1, content: { trials: 3, results: 2 }, shared: 2 };

const headerSchema = z.object({
  generator: z.number().transform(generatorOf).pipe(z.custom<ScenarioGenerator>(Boolean, "there is no such generator")),
  /** The version of the way in which `results` were computed. */
  measurement: z.int().positive().default(1),
  test: z.string(),
  model: z.string(),
  compactor: z.string().optional(),
  /** Its name and version. */
  server: z.string(),
  /** A local model's weights, template and sampling. */
  setup: z.string().optional(),
  recordedAt: z.string(),
  /** The experiment's variables that were set. */
  settings: z.record(z.string(), z.string()),
  defaults: trialDefaultsSchema,
  /** By model id, so that a later change of a price or rule does not change a replay. */
  profiles: z.record(z.string(), profileSchema),
});
export type FixtureHeader = z.infer<typeof headerSchema>;

const exchangeSchema = z.object({
  endpoint: z.string(),
  request: z.looseObject({}),
  status: z.int().min(200).max(599),
  contentType: z.string(),
  startedAt: z.number(),
  durationMs: z.number(),
  response: z.union([z.string(), eventsSchema]),
});
const versionsSchema = z.object({ format: z.literal(FIXTURE_FORMAT), version: z.number(), generator: z.number() });
const packedSchema = z.object({ content: z.unknown(), shared: sharedSchema });
const contentSchema = z.object({
  trials: z.record(
    z.string(),
    z.object({ values: z.record(z.string(), z.unknown()), exchanges: z.array(exchangeSchema) }),
  ),
  results: z.array(z.unknown()),
});

/** All that one trial took from the world. */
export interface TrialRecord {
  /** Nonces and other remembered values, by label. */
  values: Record<string, unknown>;
  exchanges: Exchange[];
}

export interface Fixture extends FixtureHeader {
  trials: Record<string, TrialRecord>;
  /** What the recording run returned, for a replay or the next recording to be compared with. */
  results: unknown[];
}

function mapTrials<From, To>(
  trials: Record<string, { values: TrialRecord["values"]; exchanges: From[] }>,
  convert: (exchange: From) => To,
  convertValue = (value: unknown): unknown => value,
): Record<string, { values: TrialRecord["values"]; exchanges: To[] }> {
  const sorted = Object.entries(trials).sort(([a], [b]) => byCodeUnit(a, b));
  return Object.fromEntries(
    sorted.map(([name, { values, exchanges }]) => [
      name,
      { values: convertValue(values) as TrialRecord["values"], exchanges: exchanges.map(convert) },
    ]),
  );
}

export async function writeFixture(path: string, { generator, trials, results, ...header }: Fixture): Promise<void> {
  const packer = createPacker();
  // What surrounds a reply's text is new in each reply, so sharing it would gain nothing.
  const packEvents = (stream: string): unknown[] =>
    joinEvents(stream).map((event) =>
      typeof event === "string" ? event : { ...event, text: packer.pack(event.text) },
    );
  const content = {
    trials: mapTrials(
      trials,
      ({ request, response, ...exchange }) => ({
        ...exchange,
        request: packer.pack(JSON.parse(request)),
        response: exchange.contentType.includes("event-stream") ? packEvents(response) : response,
      }),
      packer.pack,
    ),
    results: packer.pack(results),
  };
  const file = {
    format: FIXTURE_FORMAT,
    version: FORMAT_VERSION,
    generator: generator.version,
    ...header,
    content,
    shared: packer.shared(),
  };
  await writeWhole(path, `${layOut(file, LINE_BREAKS)}\n`);
}

const CURE = "Restore it from version control, or delete it and record again with LIVE=1 RECORD=1.";

function parseFixture<T>(path: string, parse: (json: unknown) => T): T {
  const json = readJson(path, `The fixture is damaged. ${CURE}`);
  const versions = versionsSchema.safeParse(json).data;
  if (versions && (versions.version > FORMAT_VERSION || versions.generator > NEWEST_GENERATOR.version)) {
    throw new InputError(`${path} was recorded by a newer foldcheck. Upgrade foldcheck to replay it.`);
  }
  try {
    parseInput(versionsSchema, json, "its first fields");
    return parse(json);
  } catch (error) {
    throw new InputError(`The fixture ${path} is damaged (${messageOf(error)}). ${CURE}`);
  }
}

export function readFixtureHeader(path: string): FixtureHeader {
  return parseFixture(path, (json) => parseInput(headerSchema, json, "its header"));
}

export function readFixture(path: string): Fixture {
  return parseFixture(path, (json) => {
    const { content, shared } = parseInput(packedSchema, json, "its content");
    const { trials, results } = parseInput(contentSchema, createUnpacker(shared)(content), "its content");
    const sent = mapTrials(trials, ({ request, response, ...exchange }) => ({
      ...exchange,
      request: JSON.stringify(request),
      response: typeof response === "string" ? response : splitEvents(response),
    }));
    return { ...parseInput(headerSchema, json, "its header"), trials: sent, results };
  });
}
