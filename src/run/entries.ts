import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../errors.js";
import type { ReportedScenario } from "../experiment/host.js";
import type { Evidence } from "../models/model.js";
import type { Spend } from "../models/spend.js";
import { baseResultSchema } from "../presentation/result.js";
import { type Presented, presented } from "../presentation/view.js";
import { type Entry, isRed } from "../results/schema.js";
import { evalName } from "./paths.js";
import { finalVerdict, presentedIn, type Scope } from "./scope.js";
import type { Session, Subject } from "./session.js";

export interface Ending {
  scope: Scope;
  session?: Session;
  evidence: Evidence;
  /** Of the calls that the test made outside a scenario. */
  ownSpend?: Spend;
  /** The test read the text of a user's own log. */
  fromLogs?: boolean;
  /** What the test threw, or the fault that it swallowed. */
  thrown?: { error: unknown };
}

/** A failed `expect` is a verdict. Any other error means that the test did not run to its end. */
export function isAssertion(error: unknown): boolean {
  return error instanceof Error && ("actual" in error || error.name === "AssertionError");
}

/** A view may throw on a result that broke half-way, or that an older version of its scenario stored. */
function unlessThrown(present: () => Presented): Presented | undefined {
  try {
    return present();
  } catch {
    return undefined;
  }
}

function previousOf(stored: unknown, definition: ReportedScenario): Presented | undefined {
  const result = baseResultSchema.loose().safeParse(stored).data;
  if (result?.scenario !== definition.name || definition.result?.safeParse(stored).success === false) return undefined;
  return unlessThrown(() => presented(definition, { ...result, evidence: "recorded" }));
}

/** What a test reports: an entry for each result, and one for whatever else it judged, spent or threw. */
export function entriesOf(subject: Subject, { scope, session, evidence, ownSpend, fromLogs, thrown }: Ending): Entry[] {
  const { resumed = 0, kept = 0, all = 0 } = session?.calls?.() ?? {};
  const test = {
    test: subject.name,
    file: subject.file,
    ...(session?.recording && { recording: session.recording }),
    ...(session?.source.fault()?.kind === "fixture-miss" && { rerecord: session.rerecord }),
    ...(fromLogs && { fromLogs }),
    ...(resumed > 0 && { resumedCalls: resumed }),
    ...(kept > 0 && { keptCalls: kept }),
  };
  // Saved or kept trials answered it whole, so nothing of it was measured in this run.
  const labelled = (given: Evidence): Evidence =>
    given === "live" && all > 0 && resumed + kept === all ? "recorded" : given;
  const entries = [...scope.results].map(([result, findings], position): Entry => {
    const previous = previousOf(session?.previous[position], findings.definition);
    return {
      ...(unlessThrown(() => presentedIn(scope, result)) ?? presented({}, result)),
      ...finalVerdict(findings, result),
      evidence: labelled(result.evidence),
      ...test,
      ...(previous && { previous }),
      ...(findings.comparisons.length > 0 && { comparisons: findings.comparisons }),
    };
  });
  const spent = ownSpend?.calls ? { spend: ownSpend } : undefined;
  if (entries.length === 0 || spent || scope.own.judgements.length > 0) {
    const own = finalVerdict(scope.own, { verdict: "pass", reason: "The test's own assertions held." });
    entries.push({
      scenario: evalName(subject.file),
      model: subject.model,
      evidence: labelled(evidence),
      ...own,
      ...spent,
      ...test,
    });
  }
  const last = entries.at(-1);
  // A red test must never leave a green report.
  if (thrown && last && !entries.some(isRed)) {
    const reason = stripVTControlCharacters(messageOf(thrown.error));
    Object.assign(last, { verdict: isAssertion(thrown.error) ? "fail" : "error", reason, expected: false });
  }
  return entries;
}
