import { z } from "zod";

/** From best to worst. */
export const VERDICTS = ["pass", "inconclusive", "fail", "error"] as const;
export type Verdict = (typeof VERDICTS)[number];

export const judgementSchema = z.object({
  verdict: z.enum(VERDICTS),
  /** Why, in a sentence or a short list: what was lost or missed, and where. */
  reason: z.string(),
});
export type Judgement = z.infer<typeof judgementSchema>;

export function inconclusive(reason: string): Judgement {
  return { verdict: "inconclusive", reason };
}

/** The first of the worst. */
export function worstOf(first: Judgement, ...others: readonly Judgement[]): Judgement {
  return others.reduce(
    (worst, next) => (VERDICTS.indexOf(next.verdict) > VERDICTS.indexOf(worst.verdict) ? next : worst),
    first,
  );
}

/** The worst verdict, with every reason: the worst first. */
export function allOf(first: Judgement, ...others: readonly (Judgement | undefined)[]): Judgement {
  const all = [first, ...others.filter((other) => other !== undefined)];
  const worst = worstOf(first, ...all);
  const reasons = [worst, ...all.filter((one) => one !== worst)].map(({ reason }) => reason);
  return { verdict: worst.verdict, reason: reasons.join("\n") };
}
