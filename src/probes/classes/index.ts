import type { ProbeClass } from "../probe.js";
import {
  correction,
  exactIdentifier,
  negativeEvidence,
  neverSaid,
  objective,
  pendingRequirement,
  userConstraint,
} from "./stated.js";
import { chronology, codeFact, toolOutcome, verificationFreshness } from "./worked.js";

/** Users' fixtures match on what these plant: see GENERATOR_VERSION in src/replay/fixture.ts before changing any. */
export const PROBE_CLASSES: readonly ProbeClass[] = [
  userConstraint,
  correction,
  exactIdentifier,
  objective,
  pendingRequirement,
  verificationFreshness,
  negativeEvidence,
  toolOutcome,
  codeFact,
  chronology,
  neverSaid,
];
