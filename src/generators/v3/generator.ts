import type { ProbeClass } from "../../probes/probe.js";
import type { ScenarioGenerator } from "../generator.js";
import { ran } from "../v1/exchanges.js";
import { v2 } from "../v2/generator.js";
import { CONTINUATION } from "./continuation/design.js";
import { ANSWERING, EXACT_MATCH } from "./scorer.js";

/** Nothing says that the value will be needed, as with most of what a real agent takes from its last few results. */
function lateResult(name: string, nearest: number): ProbeClass {
  return {
    name,
    create(context) {
      const { draw, subject, generation, ordinal } = context;
      const job = draw.number();
      const run = {
        ask: `Start the ${subject} preview.`,
        command: `preview ${subject}`,
        output: `Started job ${job}.`,
      };
      return {
        plants: [{ generation, messages: ran(context, run) }],
        question: `What is the job number of the ${subject} preview?`,
        accept: [job],
        fromEnd: nearest + (ordinal % 2),
      };
    },
  };
}

/** Only its differences from generator 2 stand here. It matches answers exactly, plants two facts late and allows for thinking. */
export const v3: ScenarioGenerator = {
  ...v2,
  version: 3,
  prompts: {
    ...v2.prompts,
    answering: ANSWERING,
    comprehension: {
      ...v2.prompts.comprehension,
      question: "What is the value of RETRY_BUDGET in config.ts? Reply with the number and no other words.",
    },
  },
  summaries: { ...v2.summaries, omitsReasoning: true },
  addsThinkingRoom: true,
  scorer: EXACT_MATCH,
  continuation: CONTINUATION,
  sendsAttachments: true,
  logReading: { exactContext: true, keepAttachments: true },
  probeClasses: [...v2.probeClasses, lateResult("recent-result", 2), lateResult("latest-result", 0)],
};
