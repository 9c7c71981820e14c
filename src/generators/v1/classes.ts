import type { ProbeClass } from "../../probes/probe.js";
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
