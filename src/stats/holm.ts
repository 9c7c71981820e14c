/** Holm's adjusted p-values, in the given order. Tests of the family that are not given count as p = 1. */
export function holm(pValues: readonly number[], family: number = pValues.length): number[] {
  const adjusted = [...pValues];
  let floor = 0;
  for (const [rank, [index, p]] of [...pValues.entries()].sort(([, a], [, b]) => a - b).entries()) {
    floor = Math.max(floor, Math.min(1, p * (family - rank)));
    adjusted[index] = floor;
  }
  return adjusted;
}
