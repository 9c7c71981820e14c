import { existsSync } from "node:fs";
import { join } from "node:path";
import type { BuiltInName } from "../compaction/built-in.js";
import { InputError } from "../errors.js";
import { type Host, hosts } from "../experiment/host.js";
import type { Settings } from "../experiment/settings.js";
import { withAttachmentsOf } from "../generators/attachments.js";
import { type Call, type Model, meterModel } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { spendOf } from "../models/spend.js";
import type { BaseResult } from "../presentation/result.js";
import { withoutSecrets } from "../secrets/mask.js";
import { oneLine } from "../text/format.js";
import { throttled } from "../text/progress.js";
import { logWatchers } from "../transcripts/private.js";
import { TEST_TRIAL } from "../trials/live-source.js";
import { type Masker, replayMasker } from "../trials/masks.js";
import { testModel } from "../trials/routing.js";
import type { TestMeta } from "./channel.js";
import { figureDrift } from "./drift.js";
import { type Ending, entriesOf, isAssertion } from "./entries.js";
import { ESTIMATING } from "./estimate.js";
import { logWarning, maskError } from "./private.js";
import { ledgerState } from "./run-folder.js";
import { noFindings, presentedIn, type Scope, scopes } from "./scope.js";
import { fixturePath, openSession, type Session, type Subject } from "./session.js";
import { asOptions, experimentOf } from "./settings/experiment.js";
import { snapshotDifference, snapshotPath, writeSnapshot } from "./snapshots.js";
import type { Worker } from "./worker.js";

/** What an eval's test is given. */
export interface EvalContext {
  /** Pass it to a scenario. Calls made on it directly are metered, recorded and replayed too. */
  model: Model;
  /** This run's compactor, for a test with the `compactors` option. */
  compactor: BuiltInName | undefined;
  settings: Settings;
}

export type EvalBody = (context: EvalContext) => unknown;

const EVIDENCE_OF = { live: "live", replay: "recorded", simulated: "simulated" } as const;

/** Written past Vitest's console, which holds a test's output back and repeats its name above each line. */
function tell(text: string): void {
  process.stderr.write(`${oneLine(text)}\n`);
}

const tellSometimes = throttled(tell);

function hostFor(worker: Worker, subject: Subject, session: Session, scope: Scope): Host {
  const live = subject.kind === "live";
  return {
    model: subject.model,
    trials: session.source,
    settings: asOptions(experimentOf(session.experiment), worker.mode.stateDir),
    progress(text) {
      const line = `${subject.file} · ${subject.model} · ${text}`;
      if (live) tell(line);
      else if (worker.mode.dryRun) tellSometimes(ESTIMATING + line);
    },
    finished: (result, definition) => scope.results.set(result, { ...noFindings(), definition }),
  };
}

/** Runs one case and says how it ended. It throws nothing. */
export async function runCase(
  worker: Worker,
  subject: Subject,
  body: EvalBody,
): Promise<{ meta: TestMeta; thrown?: { error: unknown } }> {
  const { root, mode } = worker;
  const notes = subject.note ? [subject.note] : [];
  const snapshotted = new Set<BaseResult>();
  const pathOf = (result: BaseResult): string => snapshotPath(subject.stem, [...scope.results.keys()].indexOf(result));
  const masker = (): Masker => {
    const recordedAt = ending.session?.recording?.recordedAt;
    return replayMasker([], recordedAt ? [Date.parse(recordedAt)] : []);
  };
  const scope: Scope = {
    config: worker.config,
    dryRun: mode.dryRun,
    results: new Map(),
    own: noFindings(),
    async snapshot(result) {
      snapshotted.add(result);
      // Live wording differs from run to run, and a simulated summary is no model's.
      if (result.evidence !== "recorded") return undefined;
      if (worker.updateSnapshots) await writeSnapshot(root, pathOf(result), presentedIn(scope, result), masker());
      return snapshotDifference(root, pathOf(result), presentedIn(scope, result), masker());
    },
  };
  const ending: Ending = { scope, evidence: EVIDENCE_OF[subject.kind] };

  function onLogRead(name: string): void {
    if (!ending.fromLogs && subject.kind === "live") {
      const warning = logWarning(worker, subject, name);
      notes.push(warning);
      tell(warning);
    }
    ending.fromLogs = true;
  }

  async function runBody(session: Session): Promise<void> {
    const host = hostFor(worker, subject, session, scope);
    // The test's own calls are a trial too, which is whole once the test has reached a verdict.
    await session.source.run(TEST_TRIAL, async (trial) => {
      const calls: Call[] = [];
      scope.results.clear();
      Object.assign(ending, { evidence: trial.model.evidence, thrown: undefined });
      try {
        const model = testModel(withAttachmentsOf(session.source.generator, meterModel(trial.model, calls)));
        await hosts.run(host, () =>
          scopes.run(scope, body, { model, compactor: subject.compactor, settings: host.settings }),
        );
      } catch (error) {
        if (!isAssertion(error)) throw error;
        ending.thrown = { error };
      } finally {
        ending.ownSpend = spendOf(calls, trial.model);
      }
    });
    const fault = session.source.fault();
    if (fault) throw fault;
    const results = [...scope.results.keys()];
    if (results.some(({ verdict }) => verdict === "error")) return;
    const drift = subject.options.asRecorded && session.stored && figureDrift(session.stored, results, masker());
    if (drift)
      throw new InputError(`The replay differs from the result that ${fixturePath(subject)} stored: ${drift}.`);
    if ([...scope.results].some(([result, { definition }]) => definition.isUnfinished?.(result))) return;
    notes.push(...(await session.complete(results)));
    // A view that throws fails the test, but only once the recording is safe.
    for (const result of results) presentedIn(scope, result);
    for (const result of mode.record && ending.evidence === "live" ? results : []) {
      // A matcher that failed earlier must not leave an old snapshot beside a new fixture.
      if (snapshotted.has(result) || existsSync(join(root, pathOf(result))))
        await writeSnapshot(root, pathOf(result), presentedIn(scope, result), masker());
    }
  }

  try {
    if (subject.kind === "live" && worker.refusal) throw new InputError(worker.refusal);
    ending.session = await openSession(worker, subject);
    await logWatchers.run(onLogRead, runBody, ending.session);
  } catch (error) {
    const cause = ending.session?.source.fault() ?? error;
    ending.thrown = {
      error: cause instanceof ModelError ? Object.assign(cause, { stack: `${cause.name}: ${cause.message}` }) : cause,
    };
  }
  const meta = {
    entries: entriesOf(subject, ending),
    notes,
    ledger: ledgerState(mode, worker),
    fixture: subject.kind === "replay" ? fixturePath(subject) : undefined,
  };
  // The terminal, the reports and the step summary are all made from these two.
  return { meta: withoutSecrets(meta), thrown: ending.thrown && { error: maskError(ending.thrown.error) } };
}
