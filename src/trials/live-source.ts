import { existsSync } from "node:fs";
import { join } from "node:path";
import { uniqueSlug } from "../files.js";
import { type Clock, type Model, wrapModel } from "../models/model.js";
import { isFault, type ModelError } from "../models/model-error.js";
import { sum } from "../stats/sum.js";
import { type Fixture, type FixtureHeader, readFixture, type TrialRecord, writeFixture } from "./fixture.js";
import { uniqueLabels } from "./labels.js";
import type { LiveModel, OpenModel } from "./live-model.js";
import { directRoute, Player } from "./player.js";
import { freshNonce, type Trial, type Trials } from "./trials.js";

export interface LiveSourceSetup {
  header: Omit<FixtureHeader, "server" | "setup" | "profiles">;
  open: OpenModel;
  clock: Clock;
  /** Each finished trial is saved here at once, so that a resumed run does not pay for it again. */
  checkpoints: string;
  resume: boolean;
  /** Runs the write of a checkpoint. */
  save(write: () => Promise<void>): Promise<void>;
}

export interface LiveSource extends Trials {
  /** The traffic so far, or nothing if there was none or no real model made it. */
  fixture(results: unknown[]): Fixture | undefined;
  calls(): { resumed: number; all: number };
}

function isEmpty({ values, exchanges }: TrialRecord): boolean {
  return exchanges.length === 0 && Object.keys(values).length === 0;
}

/** Answers from the real model, and keeps what a replay needs. */
export async function liveSource({
  header: given,
  open,
  clock,
  checkpoints,
  resume,
  save,
}: LiveSourceSetup): Promise<LiveSource> {
  const { model: id, generator, defaults } = given;
  const reader = await open(id, defaults.reasoning);
  const header: FixtureHeader = {
    ...given,
    server: reader.server,
    setup: reader.setup,
    profiles: { [id]: reader.profile },
  };
  const trials: Record<string, TrialRecord> = {};
  const unique = uniqueLabels();
  let resumedCalls = 0;
  let firstFault: ModelError | undefined;

  function recordingTrial(record: TrialRecord, summariser: LiveModel, onFault: (fault: ModelError) => void): Trial {
    const recorded = (live: LiveModel): Model =>
      wrapModel(
        live.connect((exchange) => record.exchanges.push(exchange)),
        (request, send) =>
          send(request).catch((error) => {
            if (isFault(error)) onFault(error);
            throw error;
          }),
      );
    const uniqueValue = uniqueLabels();
    const remember: Trial["remember"] = async (label, produce) => {
      const key = uniqueValue(label);
      const value = await produce();
      record.values[key] = value ?? null;
      return value;
    };
    return {
      model: recorded(reader),
      summaryModel: recorded(summariser),
      clock,
      remember,
      nonce: () => remember("nonce", freshNonce),
      evictCache: () => remember("cache eviction", reader.evictCache),
    };
  }

  return {
    generator,
    defaults,
    concurrency: reader.concurrency,
    async run(label, body, { summaryModel = id, masks } = {}) {
      const name = unique(label);
      const checkpoint = join(checkpoints, `${uniqueSlug(name)}.json`);
      const summariser = await open(summaryModel, defaults.reasoning);
      header.profiles[summaryModel] = summariser.profile;

      const saved = resume && existsSync(checkpoint) ? readFixture(checkpoint).trials[name] : undefined;
      if (saved) {
        const player = new Player(saved, (what) => what, masks);
        const evidence = reader.simulated ? "simulated" : "live";
        const replayed = body(
          player.trial({ id, summaryId: summaryModel, profiles: header.profiles, evidence, route: directRoute }),
        );
        await Promise.allSettled([replayed]);
        trials[name] = saved;
        // After a miss, the code or the settings have changed since, and the trial is run afresh.
        if (!player.miss) {
          resumedCalls += saved.exchanges.length;
          return replayed;
        }
      }

      const record: TrialRecord = { values: {}, exchanges: [] };
      trials[name] = record;
      let whole = true;
      const result = await body(
        recordingTrial(record, summariser, (fault) => {
          whole = false;
          firstFault ??= fault;
        }),
      );
      if (whole && !isEmpty(record))
        await save(() => writeFixture(checkpoint, { ...header, trials: { [name]: record }, results: [] }));
      return result;
    },
    fault: () => firstFault,
    calls: () => ({ resumed: resumedCalls, all: sum(Object.values(trials).map(({ exchanges }) => exchanges.length)) }),
    fixture(results) {
      const used = Object.entries(trials).filter(([, record]) => !isEmpty(record));
      return used.length === 0 || reader.simulated
        ? undefined
        : { ...header, trials: Object.fromEntries(used), results };
    },
  };
}
