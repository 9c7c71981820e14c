import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";

const RESAMPLES = 1000;
/** With fewer groups, even their whole range covers the median less than 95% of the time. */
const FEWEST_GROUPS = 6;

export function median(values: readonly number[]): number | null {
  if (values.length === 0) return null;
  const sorted = Float64Array.from(values).sort();
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
}

/** A 95% bootstrap interval for the median of all values. Whole groups are drawn, since their values go together. */
export function medianInterval(allGroups: readonly (readonly number[])[]): [number, number] | null {
  const groups = allGroups.filter((group) => group.length > 0);
  if (groups.length < FEWEST_GROUPS) return null;
  const random = xoroshiro128plus(1);
  const draw = (): readonly number[] => groups[unsafeUniformIntDistribution(0, groups.length - 1, random)] ?? [];
  const medians = Float64Array.from({ length: RESAMPLES }, () => median(groups.flatMap(draw)) as number).sort();
  return [medians[RESAMPLES * 0.025] as number, medians[RESAMPLES * 0.975 - 1] as number];
}
