import { FIRST_WORDING } from "../../compaction/prompts.js";
import type { ScenarioGenerator } from "../generator.js";
import { PROBE_CLASSES } from "./classes.js";
import { fillerCode, fillerLines, fillerPath, READ_FILE, RUN_COMMAND, readRound } from "./filler.js";
import { PROMPTS } from "./prompts.js";
import { ENGLISH_RULES } from "./scoring/scorer.js";
import { SIZES } from "./sizes.js";

const PLANTING_GENERATIONS = 3;
const SUBJECTS = (
  "billing search export login upload metrics calendar pricing inbox backup gallery checkout catalog alerts " +
  "refunds ledger routing profile signup reports coupons ratings payroll tracking"
).split(" ");

/** Released: never edit it. Its facts are mostly said outright, between files that have nothing to do with them. */
export const v1: ScenarioGenerator = {
  version: 1,
  prompts: PROMPTS,
  summaries: FIRST_WORDING,
  tools: { readFile: READ_FILE, runCommand: RUN_COMMAND },
  filler: {
    code: fillerCode,
    lines: fillerLines,
    path: fillerPath,
    readRound,
    round: (draw, callId, bytes) => readRound(callId, fillerPath(draw), fillerCode(draw, bytes)),
  },
  probeClasses: PROBE_CLASSES,
  scorer: ENGLISH_RULES,
  planting: {
    subjects: SUBJECTS,
    filler: fillerCode,
    generation: ({ draw }) => draw.int(1, PLANTING_GENERATIONS),
    lastPlace: () => 1,
  },
  sizes: SIZES,
  roundsFor: ({ rounds }) => rounds,
  sharesControls: false,
  readsVariables: false,
  routesCalls: false,
};
