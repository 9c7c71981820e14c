import type { ContinuationDesign } from "../../generator.js";
import { followRule, oneOffPermission, useCorrection } from "./told-tasks.js";
import { finishBatch, getPastFailure, shipChange, tidyUp, useResult } from "./work-tasks.js";

export const CONTINUATION: ContinuationDesign = {
  agentRole:
    "You are a coding agent. Carry out each request with your tools. The user cannot answer questions. Call finish when the request is done, or when you cannot go on.",
  finish: { name: "finish", description: "End your turn.", result: "Finished." },
  review: {
    name: "view_source",
    description: "Show a source file.",
    request: (path) => `Review ${path} next.`,
    reply: "I see nothing to change.",
    missing: "There is no such file.",
  },
  reply: "Understood.",
  names: "alder aspen birch cedar cobalt falcon hazel heron lotus maple otter raven topaz walnut willow zephyr".split(
    " ",
  ),
  tasks: [finishBatch, getPastFailure, tidyUp, shipChange, followRule, oneOffPermission, useCorrection, useResult],
  // At each scale, the filler after a task's history is larger than the target, so no verbatim tail can hold both.
  sizes: {
    full: {
      ...{ trials: 12, gens: 3, rounds: 5, roundsBetween: 1, resultBytes: 3500, window: 16_000, target: 4000 },
      ...{ steps: 5, answerTokens: 2048, summaries: { sliceTokens: 10_000 } },
    },
    medium: {
      ...{ trials: 8, gens: 1, rounds: 4, roundsBetween: 1, resultBytes: 1500, window: 8000, target: 1700 },
      ...{ steps: 5, answerTokens: 2048, summaries: { sliceTokens: 4000, summaryTokens: 700 } },
    },
    small: {
      ...{ trials: 2, gens: 1, rounds: 3, roundsBetween: 0, resultBytes: 560, window: 4000, target: 600 },
      ...{ steps: 2, answerTokens: 96, summaries: { sliceTokens: 2600, summaryTokens: 300 }, forcesCalls: true },
    },
  },
};
