import type { Lifetime } from "../../cache/prompt.js";
import type { Policy } from "./policy.js";

/** A way to maintain the context, as the replay takes it. */
export interface Plan {
  name: string;
  /**
   * What becomes of the log's own folds. Under `refolded`, its prunes stay, and so do the compactions that the user
   * asked for, or all of them if there is no `triggerTokens`. Those then have this plan's sizes.
   */
  logged: "kept" | "refolded" | "dropped";
  triggerTokens?: number | undefined;
  /** Without these, a compaction leaves what the agent's own do. */
  tailTokens?: number | undefined;
  summaryTokens?: number | undefined;
  lifetime?: Lifetime | undefined;
  prune?: "always" | "when-cold";
  maintain?: Exclude<Policy["maintain"], string>;
}

export type OwnSizes = Pick<Plan, "triggerTokens" | "tailTokens" | "summaryTokens">;

export const RECORDED: Plan = { name: "as recorded", logged: "kept" };
export const OWN_NAME = "your sizes";

/** These are priced for any log, and the other sizes only where they could be advised. */
const FIXED_TRIGGERS = [25, 50, 100, 150];
const TRIGGERS = [
  10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 135, 150, 165, 200, 250, 300, 400, 500, 650, 800,
];

const COMPARISONS: readonly Plan[] = [
  { name: "no maintenance", logged: "dropped" },
  { name: "sliding prune", logged: "kept", prune: "always" },
  { name: "prune when cold", logged: "kept", prune: "when-cold" },
];

function compactAt(thousands: number, lifetime?: Lifetime): Plan {
  const name = `compact at ${thousands}k${lifetime ? `, ${lifetime} cache lifetime` : ""}`;
  return { name, logged: "refolded", triggerTokens: thousands * 1000, lifetime };
}

/** The plans to search: each trigger within `range` and each lifetime, alone and together. */
export function builtInPlans(range: { lowest: number; highest: number }, lifetimes: readonly Lifetime[]): Plan[] {
  const inRange = (thousands: number): boolean => thousands * 1000 >= range.lowest && thousands * 1000 <= range.highest;
  return [
    ...COMPARISONS,
    ...TRIGGERS.filter((size) => inRange(size) || FIXED_TRIGGERS.includes(size)).map((size) => compactAt(size)),
    ...lifetimes.flatMap((lifetime): Plan[] => [
      { name: `${lifetime} cache lifetime`, logged: "kept", lifetime },
      ...TRIGGERS.filter(inRange).map((size) => compactAt(size, lifetime)),
    ]),
  ];
}

export function planOf({ name, maintain, keepLoggedFolds, lifetime }: Policy): Plan {
  if (maintain === "as-recorded") return { name, logged: "kept", lifetime };
  return { name, logged: keepLoggedFolds ? "kept" : "dropped", lifetime, maintain };
}
