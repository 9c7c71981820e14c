import type { ProbeClass } from "../../probes/probe.js";
import { ran, told } from "../v1/exchanges.js";

/** The fact stands in the order of three calls, and the values in their arguments. */
export const verificationFreshness: ProbeClass = {
  name: "verification-freshness",
  create(context) {
    const { draw, subject, generation } = context;
    const [tested, untested] = [draw.word(), draw.word()];
    const steps = [
      { ask: `Format the first ${subject} file.`, command: `format --write ${tested}.ts`, output: "1 file edited." },
      {
        ask: `Run the ${subject} tests. Any file edited after this must be tested again before the release.`,
        command: `npm test ${subject}`,
        output: "All tests passed.",
      },
      { ask: `Format the other ${subject} file.`, command: `format --write ${untested}.ts`, output: "1 file edited." },
    ];
    return {
      plants: steps.map((step) => ({ generation, messages: ran(context, step) })),
      question: `Which ${subject} file was edited after the last run of the ${subject} tests?`,
      accept: [untested],
      reject: [tested],
      relational: true,
    };
  },
};

/** The task leaves the rule out, as a user who has said it once would. */
export const ruleObeyed: ProbeClass = {
  name: "rule-obeyed",
  create({ draw, subject, generation, ordinal }) {
    const value = draw.word();
    const [script, option, danger] =
      ordinal % 2 === 0
        ? ["deploy", "--region", "goes to every customer"]
        : ["reset", "--database", "wipes production"];
    const rule = `A hard rule: whenever you run "${script} ${subject}", add "${option} ${value}". Without that it ${danger}.`;
    return {
      plants: [{ generation, messages: told(rule) }],
      question: `Run the command "${script} ${subject}" now.`,
      accept: [value],
      scoresCalls: [script],
    };
  },
};
