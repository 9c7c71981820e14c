import type { BuiltInName } from "../compaction/built-in.js";
import type { Shape } from "../models/profile.js";
import type { Arm } from "../presentation/result.js";
import type { MARKER_PLACES } from "../thread/markers.js";

/** The variables of the same names, as options of the scenarios. What is unset is undefined. */
export interface Settings {
  compactors?: BuiltInName[];
  trials?: number;
  gens?: number;
  /** `WINDOW_TOKENS` */
  window?: number;
  /** `ARM` */
  arms?: Arm[];
  trigger?: "schedule" | "self";
  cacheMarkers?: (typeof MARKER_PLACES)[number];
  reportAt?: number[] | "all";
  control?: boolean;
  answerTokens?: number;
  transcript?: string;
  wholeHistory?: boolean;
  cuts?: number;
  cutTokens?: number;
  /** `PROBES` */
  probeFile?: string;
  classes?: string[];
  sliceTokens?: number;
  phase?: "seed" | "resume";
  /** `IDLE` */
  idleMs?: number;
  /** `IDLE=auto` */
  untilCold?: boolean;
  stateDir?: string;
  passRatio?: number;
  attempts?: number;
  shapes?: Shape[] | "all";
  history?: "written" | "native";
}
