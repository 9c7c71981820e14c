import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";

export type Random = () => number;

export function seeded(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  return () => unsafeUniformIntDistribution(0, 2 ** 30 - 1, generator) / 2 ** 30;
}

/** One trial's probes, beta-binomial by Pólya's urn: each is kept at `rate`, and any two correlate by `correlation`. */
export function clusteredProbes(random: Random, probes: number, rate: number, correlation: number): boolean[] {
  const pull = correlation / (1 - correlation);
  let hits = 0;
  return Array.from({ length: probes }, (_, drawn) => {
    const kept = random() < (rate + hits * pull) / (1 + drawn * pull);
    hits += Number(kept);
    return kept;
  });
}

export function shareOfRuns(runs: number, happens: () => boolean): number {
  return Array.from({ length: runs }, happens).filter(Boolean).length / runs;
}
