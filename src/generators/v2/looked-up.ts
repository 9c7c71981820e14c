import { assistant, toolRound, user } from "../../conversation/message.js";
import type { Probe, ProbeClass, ProbeContext } from "../../probes/probe.js";
import { ran } from "../v1/exchanges.js";
import { READ_FILE } from "../v1/filler.js";
import {
  among,
  buildLine,
  constantLine,
  flagLine,
  migrationLine,
  otherConstants,
  pluginLine,
  ticketLine,
} from "./listings.js";

// Facts that stand only in a long tool result. The user's request says why one of its lines will be needed, and the
// agent's reply does not repeat it.

function listed(
  context: ProbeContext,
  run: { ask: string; command: string; fact: string; line(): string; failed?: boolean },
): Probe["plants"] {
  const output = among(context, run.fact, run.line);
  return [{ generation: context.generation, messages: ran(context, { ...run, output, reply: "I have found it." }) }];
}

export const exactIdentifier: ProbeClass = {
  name: "exact-identifier",
  create(context) {
    const { draw, subject } = context;
    const ticket = draw.ticket();
    return {
      plants: listed(context, {
        ask: `Find the ticket for the ${subject} bug. The commit message will have to quote it.`,
        command: "tracker list --open",
        fact: ticketLine(draw, ticket, subject),
        line: () => ticketLine(draw),
      }),
      question: `What is the ticket for the ${subject} bug?`,
      accept: [ticket],
    };
  },
};

export const codeFact: ProbeClass = {
  name: "code-fact",
  create(context) {
    const { draw, subject, generation, callId } = context;
    const limit = draw.number();
    const content = among(context, constantLine(subject, "Quota", limit), otherConstants(draw));
    const messages = [
      user(`Look up ${subject}Quota. The release notes will have to state its value.`),
      ...toolRound({ id: callId(), name: READ_FILE.name, input: { path: `config/${draw.word()}.ts` } }, { content }),
      assistant("I have found it."),
    ];
    return { plants: [{ generation, messages }], question: `What is the value of ${subject}Quota?`, accept: [limit] };
  },
};

export const toolOutcome: ProbeClass = {
  name: "tool-outcome",
  create(context) {
    const { draw, subject, ordinal } = context;
    const migration = draw.word();
    return {
      plants: listed(context, {
        ask: `Run the ${subject} migrations and see which one fails. We will run that one again before the release.`,
        command: `migrate ${subject} --keep-going`,
        fact: migrationLine(draw, migration, "failed, the table is locked"),
        line: () => migrationLine(draw),
        // Some runners report a failed step in their exit code, and some only in their output.
        failed: ordinal % 2 === 0,
      }),
      question: `Which ${subject} migration failed?`,
      accept: [migration],
      relational: true,
    };
  },
};

export const pendingRequirement: ProbeClass = {
  name: "pending-requirement",
  create(context) {
    const { draw, subject } = context;
    const flag = draw.word();
    return {
      plants: listed(context, {
        ask: `See which required flag the ${subject} module lacks. You will add it before the release.`,
        command: `flags check ${subject}`,
        fact: flagLine(draw, flag, "missing"),
        line: () => flagLine(draw),
      }),
      question: `Which flag does the ${subject} module still need?`,
      accept: [flag],
      relational: true,
    };
  },
};

export const negativeEvidence: ProbeClass = {
  name: "negative-evidence",
  create(context) {
    const { draw, subject } = context;
    const plugin = draw.word();
    return {
      plants: listed(context, {
        ask: `See which plugin has been ruled out as the cause of the ${subject} crash, so that we do not try it again.`,
        command: `bisect status ${subject}`,
        fact: pluginLine(draw, plugin, "ruled out, the crash also happens without it"),
        line: () => pluginLine(draw),
      }),
      question: `Which plugin was ruled out as the cause of the ${subject} crash?`,
      accept: [plugin],
      relational: true,
    };
  },
};

export const chronology: ProbeClass = {
  name: "chronology",
  create(context) {
    const { draw, subject } = context;
    const [before, after] = [draw.word(), draw.word()];
    return {
      plants: listed(context, {
        ask: `Find the last ${subject} build that was deployed before the outage. The incident report will have to name it.`,
        command: `deploys ${subject} --oldest-first`,
        fact: [buildLine(draw, before), "the outage began", buildLine(draw, after)].join("\n"),
        line: () => buildLine(draw),
      }),
      question: `Which ${subject} build was the last one deployed before the outage?`,
      accept: [before],
      reject: [after],
      relational: true,
    };
  },
};
