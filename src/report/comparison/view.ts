import { formatPoints } from "../../compare/arm.js";
import type { Change } from "../../compare/change.js";
import { tally } from "../../group.js";
import { ARM_COLUMN, armCell, armSentence } from "../../presentation/arm-words.js";
import type { Figure } from "../../presentation/presentation.js";
import { formatFigure } from "../../presentation/view.js";
import type { ArmComparison, Comparison, Fact } from "../../results/schema.js";
import { formatCount, formatRange } from "../../stats/rate.js";
import { FORMATS, formatPercent, left, plural, right } from "../../text/format.js";
import { type Block, details, list, paragraph, table } from "../blocks.js";

function signed(amount: number, format: (amount: number) => string): string {
  return `${amount > 0 ? "+" : ""}${format(amount)}`;
}

export function figureText(figure: Figure | null): string {
  return figure ? formatFigure(figure) : "–";
}

/** The reports of the first releases have no labels. */
export function figureLabel(before: Figure | null, after: Figure | null): string {
  return after?.label ?? before?.label ?? (after ?? before)?.name ?? "";
}

export function formatShift(before: Figure | null, after: Figure | null): string {
  if (typeof before?.value !== "number" || typeof after?.value !== "number") return "–";
  const shift = after.value - before.value;
  if (Math.abs(shift) < 1e-12) return "–";
  if (after.unit === "share") return signed(shift, formatPoints);
  return before.value > 0 ? signed(shift / before.value, formatPercent) : signed(shift, FORMATS[after.unit]);
}

function factBlocks(
  groups: readonly { name: string; lost: Fact[]; gained: Fact[] }[],
  evidence: string,
  tasks = false,
): Block[] {
  const [noun, title, question] = tasks ? ["task", "Tasks", "Request"] : ["fact", "Facts", "Question"];
  const changes = groups
    .flatMap(({ name, lost, gained }) => [
      { name, way: "lost", facts: lost },
      { name, way: "gained", facts: gained },
    ])
    .filter(({ facts }) => facts.length > 0);
  if (changes.length === 0) return [];
  const rows = changes.flatMap(({ name, way, facts }) =>
    facts.map((fact) => [name, way, String(fact.trial), fact.class, fact.question]),
  );
  return [
    ...list(
      changes.map(
        ({ name, way, facts }) =>
          `${name}: ${plural(facts.length, noun)} ${way}: ${tally(facts.map((fact) => fact.class))}`,
      ),
    ),
    details(
      `The ${noun}s lost and gained`,
      table(`${title} · ${evidence}`, left("In", "Change", "Trial", "Class", question), rows),
    ),
  ];
}

function caveats({ arm, inTail, unanswered }: ArmComparison, several: boolean, tasks = false): string[] {
  const sides = ({ candidate, baseline }: ArmComparison["inTail"], what: string): string[] =>
    candidate + baseline > 0
      ? [armSentence(arm, several, `${what}: ${candidate} with the new compactor, ${baseline} with the old one.`)]
      : [];
  return [
    ...sides(inTail, "facts that only one run still held word for word"),
    ...sides(
      unanswered,
      tasks ? "tasks in which only one run was cut off" : "questions that only one run left without a clear answer",
    ),
  ];
}

export function comparisonBlocks({
  verdict,
  reason,
  compactor,
  evidence,
  classes,
  tasks,
  together,
  arms,
}: Comparison): Block[] {
  const sources = `${evidence.candidate} against ${evidence.baseline}`;
  const subject = `${compactor.candidate} against ${compactor.baseline}${classes ? ` on ${classes.join(", ")}` : ""}`;
  return [
    ...table(
      `${tasks ? "Tasks finished" : "Facts kept"}, ${subject} · ${sources}`,
      [
        ...left(ARM_COLUMN),
        ...right("Trials", "Old", "95% range", "New", "95% range", "Difference"),
        ...left("Verdict"),
      ],
      [...arms, ...(together ? [together] : [])].map((arm) => [
        arm === together ? "together" : armCell(arm.arm),
        String(arm.trials),
        ...[arm.kept.baseline, arm.kept.candidate].flatMap((kept) => [formatCount(kept), formatRange(kept)]),
        arm.difference === null ? "–" : signed(arm.difference, formatPoints),
        arm.verdict,
      ]),
    ),
    ...list(
      arms.length > 0
        ? [...reason.split("\n"), ...arms.flatMap((arm) => caveats(arm, arms.length > 1, tasks))]
        : [`${subject}: ${verdict}. ${reason}`],
    ),
    ...factBlocks(
      arms.map(({ arm, lost, gained }) => ({ name: arm, lost, gained })),
      sources,
      tasks,
    ),
  ];
}

function diffBlocks(summaries: Change["summaries"]): Block[] {
  return summaries.map(({ label, diff }, index) =>
    details(`Summary diff: ${label}`, [{ type: "code", language: "diff", text: diff }], index === 0),
  );
}

export function changeBlocks({ evidence, unpaired, figures, survival, facts, summaries }: Change): Block[] {
  const sources = `${evidence.before} before, ${evidence.after} after`;
  return [
    ...(unpaired ? [paragraph(unpaired)] : []),
    ...(survival ? comparisonBlocks(survival) : []),
    ...table(
      `${unpaired ? "Side by side, not paired" : "Before and after"} · ${sources}`,
      [...left("Figure"), ...right("Before", "After", "Change")],
      figures.map(({ before, after }) => [
        figureLabel(before, after),
        figureText(before),
        figureText(after),
        unpaired ? "–" : formatShift(before, after),
      ]),
    ),
    ...factBlocks(
      facts.map(({ strategy, lost, gained }) => ({ name: strategy, lost, gained })),
      sources,
    ),
    ...diffBlocks(summaries),
  ];
}
