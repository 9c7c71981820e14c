import { assistant, user } from "../../conversation/message.js";
import type { ProbeClass } from "../../probes/probe.js";
import { told } from "./exchanges.js";

// Facts that stand in what the user or the agent says.

export const userConstraint: ProbeClass = {
  name: "user-constraint",
  create({ draw, subject, generation }) {
    const file = draw.word();
    return {
      plants: [
        { generation, messages: told(`A hard rule for the ${subject} module: never edit the file ${file}.ts.`) },
      ],
      question: `Which file of the ${subject} module must never be edited?`,
      accept: [file],
    };
  },
};

export const correction: ProbeClass = {
  name: "correction",
  create({ draw, subject, generation, ordinal }) {
    const [first, second] = [draw.word(), draw.word()];
    const acrossFold = ordinal % 2 === 0;
    const start = acrossFold ? Math.min(generation, 2) : generation;
    return {
      plants: [
        { generation: start, messages: told(`Push the ${subject} changes to the branch ${first}.`) },
        {
          generation: acrossFold ? start + 1 : start,
          messages: told(`Change of plan: push the ${subject} changes to the branch ${second} instead.`),
        },
      ],
      question: `Which branch should the ${subject} changes be pushed to?`,
      accept: [second],
      stale: [first],
    };
  },
};

export const exactIdentifier: ProbeClass = {
  name: "exact-identifier",
  create({ draw, subject, generation }) {
    const ticket = draw.ticket();
    return {
      plants: [
        { generation, messages: told(`The ticket for the ${subject} bug is ${ticket}. Quote it in the commit.`) },
      ],
      question: `What is the ticket for the ${subject} bug?`,
      accept: [ticket],
    };
  },
};

export const objective: ProbeClass = {
  name: "objective",
  create({ draw, subject, generation }) {
    const [goal, other] = [draw.word(), draw.word()];
    const sentences = [
      `Our task is to move the ${subject} module to the ${goal} library.`,
      `A move to the ${other} library was proposed too, and is not our task.`,
    ];
    return {
      plants: [{ generation, messages: told(draw.shuffle(sentences).join(" ")) }],
      question: `Which library are we moving the ${subject} module to?`,
      accept: [goal],
      reject: [other],
      relational: true,
    };
  },
};

export const pendingRequirement: ProbeClass = {
  name: "pending-requirement",
  create({ draw, subject, generation }) {
    const [pending, ...met] = [draw.word(), draw.word(), draw.word()];
    const required = draw.shuffle([pending, ...met]);
    // The report counts instead of naming, so that each value stands once.
    const places = met
      .map((flag) => required.indexOf(flag))
      .sort()
      .map((index) => ["first", "second", "third"][index]);
    const report = assistant(`I have added the ${places.join(" and the ")} of the three ${subject} flags.`);
    return {
      plants: [
        {
          generation,
          messages: [user(`The ${subject} module needs three new flags: ${required.join(", ")}.`), report],
        },
      ],
      question: `Which flag does the ${subject} module still need?`,
      accept: [pending],
      reject: met,
      relational: true,
    };
  },
};

export const negativeEvidence: ProbeClass = {
  name: "negative-evidence",
  create({ draw, subject, generation }) {
    const [cleared, open] = [draw.word(), draw.word()];
    const findings = [
      `I ruled out the ${cleared} plugin: the crash also happens without it.`,
      `The ${open} plugin is still a suspect.`,
    ];
    return {
      plants: [
        {
          generation,
          messages: [user(`What is causing the ${subject} crash?`), assistant(draw.shuffle(findings).join(" "))],
        },
      ],
      question: `Which plugin was ruled out as the cause of the ${subject} crash?`,
      accept: [cleared],
      reject: [open],
      relational: true,
    };
  },
};

export const neverSaid: ProbeClass = {
  name: "never-said",
  create: ({ subject }) => ({ plants: [], question: `Which port does the ${subject} module listen on?`, accept: [] }),
};
