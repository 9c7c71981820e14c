import { assistant, toolRound, user } from "../../conversation/message.js";
import type { Draw } from "../../probes/draw.js";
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

interface Listing {
  ask: string;
  command: string;
  fact: string;
  line(draw: Draw, name: string): string;
  /** Draws the name on another line. A made-up word, unless given. */
  name?(): string;
  /** Wrong answers that stand in `fact`. */
  rivals?: string[];
  failed?: boolean;
}

/** The other lines' names are wrong answers, or an answer that offers several of them would earn credit. */
function listed(context: ProbeContext, listing: Listing): Pick<Probe, "plants" | "reject"> {
  const { draw, generation } = context;
  const { fact, line, name = (): string => draw.word(), rivals = [], ...run } = listing;
  const reject = [...rivals];
  const output = among(context, fact, () => {
    const other = name();
    reject.push(other);
    return line(draw, other);
  });
  return { plants: [{ generation, messages: ran(context, { ...run, output, reply: "I have found it." }) }], reject };
}

export const exactIdentifier: ProbeClass = {
  name: "exact-identifier",
  create(context) {
    const { draw, subject } = context;
    const ticket = draw.ticket();
    return {
      ...listed(context, {
        ask: `Find the ticket for the ${subject} bug. The commit message will have to quote it.`,
        command: "tracker list --open",
        fact: ticketLine(draw, ticket, subject),
        line: ticketLine,
        name: () => draw.ticket(),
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
      ...listed(context, {
        ask: `Run the ${subject} migrations and see which one fails. We will run that one again before the release.`,
        command: `migrate ${subject} --keep-going`,
        fact: migrationLine(draw, migration, "failed, the table is locked"),
        line: migrationLine,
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
      ...listed(context, {
        ask: `See which required flag the ${subject} module lacks. You will add it before the release.`,
        command: `flags check ${subject}`,
        fact: flagLine(draw, flag, "missing"),
        line: flagLine,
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
      ...listed(context, {
        ask: `See which plugin has been ruled out as the cause of the ${subject} crash, so that we do not try it again.`,
        command: `bisect status ${subject}`,
        fact: pluginLine(draw, plugin, "ruled out, the crash also happens without it"),
        line: pluginLine,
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
      ...listed(context, {
        ask: `Find the last ${subject} build that was deployed before the outage. The incident report will have to name it.`,
        command: `deploys ${subject} --oldest-first`,
        fact: [buildLine(draw, before), "the outage began", buildLine(draw, after)].join("\n"),
        line: buildLine,
        rivals: [after],
      }),
      question: `Which ${subject} build was the last one deployed before the outage?`,
      accept: [before],
      relational: true,
    };
  },
};
