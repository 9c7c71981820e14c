import { unknownName } from "../errors.js";
import type { Profile, Shape } from "../models/profile.js";
import type { Compactor } from "./compactor.js";
import { inContext } from "./in-context.js";
import { hasNativeCompaction, hasToolClearing, nativeCompaction, toolClearing } from "./native.js";
import { parallelStitch } from "./parallel-stitch.js";
import { type PruneOptions, prune } from "./prune.js";
import { sequentialAccumulated } from "./sequential-accumulated.js";
import { sequentialRolling } from "./sequential-rolling.js";
import { singleShot } from "./single-shot.js";
import type { SummariserOptions } from "./sizes.js";
import { notesFile, resultsToFiles, searchableHistory } from "./storing.js";
import { truncate } from "./truncate.js";

/** Each built-in compactor takes the options that apply to it. */
export interface BuiltInOptions extends SummariserOptions, PruneOptions {
  /** For `in-context`. The default is the one that the model's profile recommends. */
  shape?: Shape;
  /** For `parallel-stitch`. Default 4. */
  concurrency?: number;
}

interface BuiltIn {
  create(options: BuiltInOptions): Compactor;
  /** Present on those that need the provider's help. */
  worksOn?(profile: Profile): boolean;
  /** It keeps facts outside the context, and runs only when it is named. */
  stores?: boolean;
}

const BUILT_INS = {
  "single-shot": { create: singleShot },
  "parallel-stitch": { create: parallelStitch },
  "sequential-accumulated": { create: sequentialAccumulated },
  "sequential-rolling": { create: sequentialRolling },
  "in-context": { create: inContext },
  prune: { create: prune },
  truncate: { create: truncate },
  native: { create: nativeCompaction, worksOn: hasNativeCompaction },
  "tool-clearing": { create: toolClearing, worksOn: hasToolClearing },
  "results-to-files": { create: resultsToFiles, stores: true },
  "searchable-history": { create: searchableHistory, stores: true },
  "notes-file": { create: notesFile, stores: true },
} satisfies Record<string, BuiltIn>;

export type BuiltInName = keyof typeof BUILT_INS;
export const BUILT_IN_NAMES = Object.keys(BUILT_INS) as BuiltInName[];
export const DEFAULT_NAMES = BUILT_IN_NAMES.filter((name) => !("stores" in BUILT_INS[name]));

/** A built-in compactor, by name. */
export function builtInCompactor(name: BuiltInName, options: BuiltInOptions = {}): Compactor {
  if (!BUILT_IN_NAMES.includes(name)) throw unknownName("compactor", name, BUILT_IN_NAMES);
  return (BUILT_INS[name] as BuiltIn).create(options);
}

export function worksOn(name: BuiltInName, profile: Profile): boolean {
  return (BUILT_INS[name] as BuiltIn | undefined)?.worksOn?.(profile) ?? true;
}
