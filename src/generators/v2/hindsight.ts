import type { ValueKind } from "../../probes/mining/values.js";
import type { HindsightDesign } from "../generator.js";

const NOUNS: Record<ValueKind, string> = {
  file: "file name",
  identifier: "name",
  command: "command",
  flag: "flag",
  number: "number or hash",
};

export const HINDSIGHT: HindsightDesign = {
  sample: "small-tasks",
  agentRole: "You are a coding agent, working with the user on their project.",
  question: (kind, line) => `Which ${NOUNS[kind]} belongs in the blank?\n${line}`,
  sizes: {
    full: {
      cuts: { simulated: 40, cheap: 10, dear: 5 },
      cutTokens: 120_000,
      turnsApart: 10,
      fewestTurns: 30,
      fewestValues: 1,
      questions: 6,
      // Real agents keep about 20,000 recent tokens beside a summary.
      target: 40_000,
    },
    medium: {
      cuts: { simulated: 40, cheap: 20, dear: 20 },
      cutTokens: 6000,
      turnsApart: 5,
      fewestTurns: 10,
      fewestValues: 2,
      questions: 6,
      target: 2100,
    },
    small: {
      cuts: { simulated: 40, cheap: 3, dear: 3 },
      cutTokens: 1600,
      turnsApart: 1,
      fewestTurns: 5,
      fewestValues: 4,
      questions: 4,
      target: 850,
      answerTokens: 32,
      summaries: { summaryTokens: 400, sliceSummaryTokens: 400, sliceTokens: 4000 },
    },
  },
};
