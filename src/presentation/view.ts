import { parseInput } from "../errors.js";
import { distinct } from "../group.js";
import { atLastFold, inRetention } from "../probes/outcome.js";
import { type Count, countOf, formatCount } from "../stats/rate.js";
import { FORMATS } from "../text/format.js";
import type { FoldRow } from "../thread/fold-row.js";
import { fellShort } from "./judge-folds.js";
import {
  type Caveats,
  type Figure,
  type Presentation,
  presentationSchema,
  type ResultChart,
  type ResultDocument,
  type ResultTable,
  type ScoredArm,
  type Summary,
  type Survival,
} from "./presentation.js";
import type { BaseResult } from "./result.js";

/** The part of a scenario's definition that presents a result. */
export interface ScenarioView<Result> {
  /** The heading of the scenario's results: "which facts survive compaction?" */
  question?: string;
  /** The answer, in one sentence. Without it, the verdict's reason stands in. */
  finding?(result: Result): string;
  /** @internal The terminal sets several results side by side in a table of `survival`, in place of their findings. */
  tabulated?: boolean;
  /** Counts that the report adds to the finding. Without it, they are taken from `survival`. */
  caveats?(result: Result): Caveats;
  tables?(result: Result): readonly ResultTable[];
  /** What `compare` sets side by side. */
  figures?(result: Result): readonly Figure[];
  /** For snapshots and diffs. */
  summaries?(result: Result): readonly Summary[];
  /** Scored probes, for `toRetain`, `toBeNoWorseThan`, `compare` and the chart of facts against the bill. */
  survival?(result: Result): Survival;
  /** Drawn on the page. */
  charts?(result: Result): readonly ResultChart[];
  documents?(result: Result): readonly ResultDocument[];
}

/** A result of any scenario, as reports and comparisons know it. */
export type Presented = BaseResult & { presentation: Presentation };

/** The arms whose scores can be tested. */
export function armsOf({ presentation: { survival } }: Presented): readonly ScoredArm[] {
  return survival && !survival.sideBySide ? survival.arms : [];
}

/** The classes that a result asked about, as far as it shows them. */
export function classesOf(result: Presented): readonly string[] {
  const asked = armsOf(result).flatMap(({ outcomes }) => outcomes.map((outcome) => outcome.class));
  return result.presentation.survival?.classes ?? distinct(asked);
}

export function formatFigure({ rate, unit, value }: Figure): string {
  return rate ? formatCount(rate) : FORMATS[unit](value);
}

export function failedFoldsOf(folds: readonly FoldRow[]): Count {
  return countOf(folds, fellShort);
}

function caveatsOf({ arms }: Survival): Caveats {
  const folded = arms.flatMap(({ outcomes }) => atLastFold(outcomes)).filter(inRetention);
  const controlled = folded.filter(({ control }) => control !== null);
  // The arms share one control, whose answer to a question counts once.
  const questions = [...new Map(controlled.map((outcome) => [`${outcome.trial} ${outcome.probe}`, outcome])).values()];
  return {
    failedFolds: failedFoldsOf(arms.flatMap(({ trials }) => trials.flatMap(({ folds }) => folds))),
    controlMisses: countOf(questions, ({ control }) => control?.grade !== "right"),
    unscored: countOf(folded, ({ status }) => status === "unanswered" || status === "undecided"),
  };
}

/** JSON-safe data that travels with the result. Throws an `InputError` that names what a view got wrong. */
export function presentationOf<Result extends Pick<BaseResult, "scenario">>(
  view: ScenarioView<Result>,
  result: Result,
): Presentation {
  const presentation = parseInput(
    presentationSchema,
    {
      question: view.question,
      finding: view.finding?.(result),
      tabulated: view.tabulated,
      caveats: view.caveats?.(result),
      tables: view.tables?.(result),
      figures: view.figures?.(result),
      summaries: view.summaries?.(result),
      survival: view.survival?.(result),
      charts: view.charts?.(result),
      documents: view.documents?.(result),
    },
    `The scenario ${result.scenario} cannot present its result`,
  );
  const { survival } = presentation;
  return survival && !view.caveats ? { ...presentation, caveats: caveatsOf(survival) } : presentation;
}

export function presented<Result extends BaseResult>(view: ScenarioView<Result>, result: Result): Result & Presented {
  return { ...result, presentation: presentationOf(view, result) };
}
