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
  /** The recording that this one replaces. Its trials that still replay are kept, and not paid for again. */
  replaced?: Fixture | undefined;
  /** Runs the write of a checkpoint. */
  save(write: () => Promise<void>): Promise<void>;
}

export interface LiveSource extends Trials {
  /** The traffic so far, or nothing if there was none or no real model made it. */
  fixture(results: unknown[]): Fixture | undefined;
  calls(): CallCounts;
}

/** Of all a test's calls, those that saved trials answered, and those that the replaced recording did. */
export interface CallCounts {
  all: number;
  resumed: number;
  kept: number;
}

/** The trial that holds a test's own calls. Its body is the whole test, which must not run twice. */
export const TEST_TRIAL = "test";
const NONCE = "nonce";
const EVICTION = "cache eviction";

/** Another server, sampling or generator gives other replies to the same request. */
function answersAlike(old: FixtureHeader, header: FixtureHeader): boolean {
  return (
    old.server === header.server && old.setup === header.setup && old.generator.version === header.generator.version
  );
}

/** Any other remembered value, such as a file's text, may have changed without a request showing it. */
function dependsOnRequestsAlone({ values }: TrialRecord): boolean {
  return Object.keys(values).every((label) => [NONCE, EVICTION].includes(label.replace(/ #\d+$/, "")));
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
  replaced,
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
  const replayedCalls = { resumed: 0, kept: 0 };
  const keepable = replaced && answersAlike(replaced, header) ? replaced.trials : {};
  let firstFault: ModelError | undefined;

  const calls = (): CallCounts => ({
    ...replayedCalls,
    all: sum(Object.values(trials).map(({ exchanges }) => exchanges.length)),
  });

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
      nonce: () => remember(NONCE, freshNonce),
      evictCache: () => remember(EVICTION, reader.evictCache),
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
      const old = name === TEST_TRIAL ? undefined : keepable[name];
      const earlier = [
        ["resumed", saved],
        ["kept", old && dependsOnRequestsAlone(old) ? old : undefined],
      ] as const;
      for (const [origin, record] of earlier) {
        if (!record) continue;
        const player = new Player(record, (what) => what, masks);
        const evidence = reader.simulated ? "simulated" : "live";
        const replayed = body(
          player.trial({ id, summaryId: summaryModel, profiles: header.profiles, evidence, route: directRoute }),
        );
        await Promise.allSettled([replayed]);
        // The code or the settings have changed since. A call that is no longer made may have warmed the cache.
        if (player.miss || (origin === "kept" && player.unused.length > 0)) continue;
        trials[name] = record;
        replayedCalls[origin] += record.exchanges.length;
        return replayed;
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
    calls,
    fixture(results) {
      const used = Object.entries(trials).filter(([, record]) => !isEmpty(record));
      if (used.length === 0 || reader.simulated) return undefined;
      const { recordedAt } = replaced && calls().kept === calls().all ? replaced : header;
      return { ...header, recordedAt, trials: Object.fromEntries(used), results };
    },
  };
}
