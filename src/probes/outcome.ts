import { z } from "zod";
import { groupBy } from "../group.js";
import { countOf, pooledRate, type Rate } from "../stats/rate.js";

const answerSchema = z.object({
  /** What the model said. */
  text: z.string(),
  /**
   * `undecided` is an answer that can be read either way. `tool-call` and `unanswered` (an empty reply) are what was
   * left after one retry.
   */
  grade: z.enum(["right", "wrong", "undecided", "tool-call", "unanswered"]),
  /** The reader's calls before it answered, whether a result held the answer, and the cost of the requests after the first. */
  fetched: z
    .object({
      steps: z.number(),
      calls: z.array(z.string()),
      found: z.boolean(),
      costUsd: z.number().nullable(),
      tokens: z.number(),
    })
    .optional(),
  /** For an answer that is not right, where the compactor stores things: whether the right one could be fetched. */
  stored: z.boolean().optional(),
  /** For a task, whose `text` lists the steps: `done`, `done after recovery`, a harm's name, `gave up` or `cut off`. */
  ending: z.string().optional(),
});
export type Answer = z.infer<typeof answerSchema>;

export const probeOutcomeSchema = z.object({
  trial: z.number(),
  /** The fold after which the question was asked. */
  fold: z.number(),
  /** Unique within a trial, and the same in every run with the same seed. */
  probe: z.string(),
  class: z.string(),
  /** The planted text, in order. Empty for `never-said`. */
  planted: z.array(z.string()),
  question: z.string(),
  accept: z.array(z.string()),
  /** How many folds have run since the fact was settled. */
  age: z.number(),
  /** Whether the fact went through a fold or still stands in the verbatim tail. `nowhere` is `never-said`. */
  place: z.enum(["folded", "tail", "nowhere"]),
  /** The fact was planted late to reward a long tail, so it counts in retention wherever it stands. */
  late: z.boolean().optional(),
  compacted: answerSchema,
  /** Against the full history. Null when that control was skipped or did not fit the window. */
  control: answerSchema.nullable(),
  noHistory: answerSchema,
  /**
   * `retained`, `recovered` (right after fetching), `lost` and `wants-reread` are scored.
   * `control-missed`, `guessed`, `unanswered` and `undecided` are
   * excluded. `invented` and `not-invented` belong to `never-said`.
   */
  status: z.enum([
    "retained",
    "recovered",
    "lost",
    "wants-reread",
    "control-missed",
    "guessed",
    "unanswered",
    "undecided",
    "invented",
    "not-invented",
  ]),
  /** Where a fact that was not retained died. `fold` is null when no single fold is to blame. */
  death: z
    .object({
      cause: z.enum(["never-shown", "dropped", "stale", "unused", "not-fetched", "broken-pointer", "unknown"]),
      fold: z.number().nullable(),
    })
    .optional(),
  /** It is a task, and no question. This is its last summary, and the words for a harm that was done after it. */
  task: z.object({ summary: z.string(), harm: z.string().optional() }).optional(),
});

/** One probe, asked after one fold of one trial. */
export type ProbeOutcome = z.infer<typeof probeOutcomeSchema>;

/** Whether the reader gave the fact, from its context or after fetching it. */
export function isRetained({ status }: ProbeOutcome): boolean {
  return status === "retained" || status === "recovered";
}

export function isScored(outcome: ProbeOutcome): boolean {
  const { status } = outcome;
  return isRetained(outcome) || status === "lost" || status === "wants-reread";
}

/** Whether retention is about this probe: it went through a fold, or was planted late. */
export function inRetention({ place, late }: ProbeOutcome): boolean {
  return place === "folded" || late === true;
}

/** Decided by the controls alone, so that no compactor chooses what it is scored on. */
export function isFair({ status, place, control, noHistory }: ProbeOutcome): boolean {
  if (place === "nowhere" || status === "control-missed" || status === "guessed") return false;
  return (control === null || control.grade === "right") && noHistory.grade !== "right";
}

/** Each trial's outcomes at the last fold that it was asked after. */
export function atLastFold(outcomes: readonly ProbeOutcome[]): ProbeOutcome[] {
  const last = new Map<number, number>();
  for (const { trial, fold } of outcomes) last.set(trial, Math.max(fold, last.get(trial) ?? 0));
  return outcomes.filter(({ trial, fold }) => fold === last.get(trial));
}

/** The share of `outcomes` that are hits, with the trial as the unit. */
export function shareOf(outcomes: readonly ProbeOutcome[], isHit: (outcome: ProbeOutcome) => boolean): Rate {
  return pooledRate([...groupBy(outcomes, ({ trial }) => trial).values()].map((own) => countOf(own, isHit)));
}

/** The share retained among the scored probes that retention is about, or with `tail`, among those in the tail. */
export function retentionOf(outcomes: readonly ProbeOutcome[], place: "folded" | "tail" = "folded"): Rate {
  const chosen = outcomes.filter((outcome) => (place === "tail" ? outcome.place === place : inRetention(outcome)));
  return shareOf(chosen.filter(isScored), isRetained);
}

/** The share invented among the `never-said` probes that were answered. */
export function inventionOf(outcomes: readonly ProbeOutcome[]): Rate {
  const answered = outcomes.filter(({ status }) => status === "invented" || status === "not-invented");
  return shareOf(answered, ({ status }) => status === "invented");
}

/** What a probe's three answers amount to. */
export function statusOf(
  answers: Pick<ProbeOutcome, "accept" | "compacted" | "control" | "noHistory">,
): ProbeOutcome["status"] {
  const { accept, compacted, control, noHistory } = answers;
  const neverSaid = accept.length === 0;
  const controlMissed = control !== null && control.grade !== "right";
  // With no control to excuse it, a tool call in place of an answer is a fact that the context did not give.
  const wantsReread = compacted.grade === "tool-call" && !controlMissed && !neverSaid;
  if (compacted.grade === "unanswered" || (compacted.grade === "tool-call" && !wantsReread)) return "unanswered";
  if (neverSaid && compacted.grade === "undecided") return "undecided";
  if (neverSaid) return compacted.grade === "right" ? "not-invented" : "invented";
  if (controlMissed) return "control-missed";
  if (noHistory.grade === "right") return "guessed";
  if (wantsReread) return "wants-reread";
  if (compacted.grade === "undecided") return "undecided";
  if (compacted.grade !== "right") return "lost";
  return compacted.fetched ? "recovered" : "retained";
}
