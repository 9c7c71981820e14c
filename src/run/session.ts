import { existsSync } from "node:fs";
import { join } from "node:path";
import { isSimulated, resolveProfile } from "../models/resolve.js";
import type { BaseResult } from "../presentation/result.js";
import type { Entry } from "../results/schema.js";
import { plural } from "../text/format.js";
import { type Fixture, readFixture, writeFixture } from "../trials/fixture.js";
import { type CallCounts, liveSource } from "../trials/live-source.js";
import { MEASUREMENT_VERSION } from "../trials/measurement.js";
import { replaySource } from "../trials/replay-source.js";
import { simulatedSource } from "../trials/simulated-source.js";
import { DEFAULT_SEED, defaultScale, SYSTEM_CLOCK, type TrialDefaults, type Trials } from "../trials/trials.js";
import type { Case, EvalTest } from "./cases.js";
import { generatorFor } from "./generator.js";
import { FIXTURES } from "./paths.js";
import { rerecordAdvice, rerecordCommand } from "./rerecord.js";
import { runFolder } from "./run-folder.js";
import { experimentOf } from "./settings/experiment.js";
import type { Variables } from "./settings/variables.js";
import { unlessDamaged } from "./stored-fixtures.js";
import type { Worker } from "./worker.js";

/** One case, connected to whatever answers it. */
export interface Session {
  source: Trials;
  /** The experiment's variables: on a replay, the recorded ones. */
  experiment: Variables;
  recording?: Entry["recording"];
  /** On a live run, the results that the fixture holds. */
  previous: unknown[];
  /** On a replay, the same, and how they were measured. */
  stored?: Pick<Fixture, "results" | "measurement">;
  /** On a replay, the command that records the test again. */
  rerecord?: string;
  /** On a live run. */
  calls?(): CallCounts;
  /** Called when the test has run to its end, whatever its verdict. Gives notes for the report. */
  complete(results: readonly BaseResult[]): Promise<string[]>;
}

export interface Subject extends EvalTest, Case {
  title: string;
}

export function fixturePath({ stem }: Case): string {
  return `${FIXTURES}/${stem}.json`;
}

function chosenExperiment({ experiment }: Worker, { options }: Subject): Variables {
  const unused = [
    ...(options.takesTranscript ? [] : ["TRANSCRIPT", "PROBES", "WHOLE_HISTORY"]),
    ...(options.compactors ? ["COMPACTORS"] : []),
  ];
  return Object.fromEntries(Object.entries(experiment).filter(([name]) => !unused.includes(name)));
}

function defaultsFor(worker: Worker, { model }: Subject, seed = DEFAULT_SEED): TrialDefaults {
  const { SCALE, SEED, REASONING, SUMMARY_MODEL } = experimentOf(worker.experiment);
  const scale = defaultScale({
    profile: resolveProfile(model, worker.config),
    evidence: isSimulated(model) ? "simulated" : "live",
  });
  return { scale: SCALE ?? scale, seed: SEED ?? seed, reasoning: REASONING ?? "low", summaryModel: SUMMARY_MODEL };
}

function replaySession(worker: Worker, subject: Subject): Session {
  const path = fixturePath(subject);
  const fixture = readFixture(join(worker.root, path));
  const rerecord = rerecordCommand(fixture, { ...subject, configFile: worker.configFile });
  const source = replaySource(fixture, path, rerecordAdvice(fixture, rerecord));
  const recorded: Variables = { ...fixture.settings, GENERATOR: String(fixture.generator.version) };
  const ignored = Object.entries(chosenExperiment(worker, subject)).filter(([name, value]) => recorded[name] !== value);
  return {
    source,
    experiment: fixture.settings,
    recording: {
      server: fixture.server,
      recordedAt: fixture.recordedAt,
      ...(fixture.setup && { setup: fixture.setup }),
    },
    stored: fixture,
    rerecord,
    previous: [],
    complete: async () => [
      ...ignored.map(
        ([name, value]) => `${name}=${value} does not apply to recorded results: a replay uses its fixture's settings.`,
      ),
      ...(source.unusedCalls() > 0
        ? [`${path} holds ${source.unusedCalls()} calls that its test no longer makes. Record it again.`]
        : []),
    ],
  };
}

async function liveSession(worker: Worker, subject: Subject): Promise<Session> {
  const { mode, root } = worker;
  const path = join(root, fixturePath(subject));
  // Recording again is the cure for a damaged fixture, so one must not stand in its way.
  const old = existsSync(path) ? unlessDamaged(() => readFixture(path)) : undefined;
  const experiment = chosenExperiment(worker, subject);
  const { name: test, model, compactor } = subject;
  // The old seed is kept, so that the old and new summaries describe the same facts.
  const defaults = defaultsFor(worker, subject, old?.defaults.seed);
  const source = await liveSource({
    header: {
      generator: generatorFor(worker, subject),
      measurement: MEASUREMENT_VERSION,
      test,
      model,
      compactor,
      recordedAt: new Date().toISOString(),
      settings: experiment,
      defaults,
    },
    open: worker.openModel,
    clock: SYSTEM_CLOCK,
    checkpoints: join(runFolder(mode, worker), subject.stem),
    resume: mode.resume,
    replaced: mode.record && !mode.fresh ? old : undefined,
    save: worker.save,
  });
  return {
    source,
    experiment,
    calls: source.calls,
    previous: old?.results ?? [],
    async complete(results) {
      const fixture = mode.record ? source.fixture([...results]) : undefined;
      if (fixture) await worker.save(() => writeFixture(path, fixture));
      const { kept, all } = source.calls();
      const note = `${fixturePath(subject)} keeps ${kept} of its ${plural(all, "call")} from the old recording, because their trials still replay. FRESH=1 records everything again.`;
      return kept > 0 ? [note] : [];
    },
  };
}

export async function openSession(worker: Worker, subject: Subject): Promise<Session> {
  if (subject.kind === "replay") return replaySession(worker, subject);
  if (subject.kind === "live") return liveSession(worker, subject);
  const source = simulatedSource({
    id: subject.model,
    config: worker.config,
    generator: generatorFor(worker, subject),
    defaults: defaultsFor(worker, subject),
    thinkingTokens: worker.settings.SIM_THINKING,
  });
  return { source, experiment: chosenExperiment(worker, subject), previous: [], complete: async () => [] };
}
