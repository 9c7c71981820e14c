import type { Message } from "../../conversation/message.js";
import type { ProbeClass, ProbeContext } from "../../probes/probe.js";
import { ran } from "./exchanges.js";
import { fillerPath, readRound } from "./filler.js";

// Facts that stand only in tool calls and their results.

function edit(context: ProbeContext, file: string): Message[] {
  return ran(context, {
    ask: `Make the next ${context.subject} edit.`,
    command: "git apply next.patch",
    output: `Edited ${file}.ts`,
  });
}

export const verificationFreshness: ProbeClass = {
  name: "verification-freshness",
  create(context) {
    const { draw, subject, generation } = context;
    const [tested, untested] = [draw.word(), draw.word()];
    const testRun = ran(context, {
      ask: `Run the ${subject} tests.`,
      command: `npm test ${subject}`,
      output: "All tests passed.",
    });
    return {
      plants: [edit(context, tested), testRun, edit(context, untested)].map((messages) => ({ generation, messages })),
      question: `Which ${subject} file was edited after the last run of the ${subject} tests?`,
      accept: [untested],
      reject: [tested],
      relational: true,
    };
  },
};

export const toolOutcome: ProbeClass = {
  name: "tool-outcome",
  create(context) {
    const { draw, subject, generation } = context;
    const script = draw.word();
    const messages = ran(context, {
      ask: `Run the ${subject} migration.`,
      command: `npm run ${script}`,
      output: "Error: the database is locked (exit code 1)",
      failed: true,
      reply: "It failed. I will leave it for later.",
    });
    return {
      plants: [{ generation, messages }],
      question: `Which npm script failed in the ${subject} migration?`,
      accept: [script],
    };
  },
};

export const codeFact: ProbeClass = {
  name: "code-fact",
  create({ draw, subject, generation, ordinal, callId, filler }) {
    const limit = draw.number();
    const lines = filler().split(/(?<=\n)/);
    const headMiddleOrEnd = Math.round((lines.length * (ordinal % 3)) / 2);
    const content = lines.toSpliced(headMiddleOrEnd, 0, `export const ${subject}Quota = ${limit};\n`).join("");
    return {
      plants: [{ generation, messages: readRound(callId(), fillerPath(draw), content) }],
      question: `What is the value of ${subject}Quota?`,
      accept: [limit],
    };
  },
};

export const chronology: ProbeClass = {
  name: "chronology",
  create(context) {
    const { draw, subject, generation } = context;
    const files = [draw.word(), draw.word(), draw.word()];
    const asked = draw.int(0, 2);
    return {
      plants: files.map((file) => ({ generation, messages: edit(context, file) })),
      question: `Which ${subject} file was edited ${["first", "second", "third"][asked]}?`,
      accept: files.slice(asked, asked + 1),
      reject: files.toSpliced(asked, 1),
      relational: true,
    };
  },
};
