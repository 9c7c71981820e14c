import type { BaseSequencer, TestSpecification, Vitest } from "vitest/node";
import { byCodeUnit } from "../strings.js";

/**
 * Vitest splits by a hash of the path, and leaves one file's projects in the order in which they happened to be
 * listed. Shards that disagree on that order run one model of a matrix twice and another never.
 */
export function makeShardsAgree({ config: { sequence } }: Vitest): void {
  sequence.sequencer = class extends (sequence.sequencer as typeof BaseSequencer) {
    override shard(files: TestSpecification[]): Promise<TestSpecification[]> {
      return super.shard(files.toSorted((a, b) => byCodeUnit(a.project.name, b.project.name)));
    }
  };
}
