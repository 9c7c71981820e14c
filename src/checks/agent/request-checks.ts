import { type Message, systemPromptOf } from "../../conversation/message.js";
import { profileOfName } from "../../serve/profile.js";
import { whoRefuses } from "../../simulator/who-refuses.js";
import { whyRefused } from "../../simulator/why-refused.js";
import type { AgentRequest } from "../../subjects/agent/request.js";
import { plural } from "../../text/format.js";
import { deterministic, firstDifference, keepsSystem, validRequest } from "../request-checks.js";
import { type AgentCheck, fail, firstFault, pass } from "./finding.js";
import type { Observation } from "./observe.js";

const KINDS = { working: "a working request", summary: "a summary request", aside: "a side request" };

function nameOf({ number, kind, turn }: AgentRequest): string {
  return `request ${number} (${KINDS[kind]} in turn ${turn})`;
}

/** By the rules of the API's own provider, for a model of which nothing more is known. */
function refusalOf(sent: AgentRequest): string | undefined {
  const { api, body, headers, request } = sent;
  const [provider, model] = api === "messages" ? ["Anthropic", "claude-unnamed"] : ["OpenAI", "gpt-unnamed"];
  const wire = api === "responses" ? { ...body, input: body.messages } : body;
  const reason = whyRefused(api, wire, profileOfName(model, api), headers);
  if (reason) return `${provider} would refuse ${nameOf(sent)}: ${reason}`;
  const prefills = request.messages.at(-1)?.role === "assistant";
  return prefills ? `Anthropic would refuse ${nameOf(sent)}: it ends with a message of the assistant's.` : undefined;
}

export const sendsValidRequests: AgentCheck = ({ requests }) => {
  const refusal = requests.map(refusalOf).find(Boolean);
  if (refusal) return fail(refusal, validRequest.advice);
  return pass(`All ${requests.length} requests kept the rules of their API.`);
};

/** An agent may be meant for one provider alone, so another's refusal is no failure. Few others speak Responses. */
export function refusedElsewhere({ requests }: Observation): string[] {
  for (const sent of requests.filter(({ api }) => api !== "responses")) {
    const refusal = whoRefuses(sent.request);
    if (refusal) return refusalOf(sent) ? [] : [`Other providers would refuse ${nameOf(sent)}. ${refusal}`];
  }
  return [];
}

/** Each working request with the one before it, where no fold came between them. */
function unfoldedPairs({ requests, folds }: Observation): [AgentRequest, AgentRequest][] {
  const working = requests.filter(({ kind }) => kind === "working");
  return working.flatMap((now, index): [AgentRequest, AgentRequest][] => {
    const previous = working[index - 1];
    return previous && !folds.some(({ request }) => request === now.number) ? [[previous, now]] : [];
  });
}

const linesOf = (messages: readonly Message[]): string[] => systemPromptOf(messages).split("\n");

export const keepsSystemPrompt: AgentCheck = (seen) => {
  // Lines that change without a fold, as a clock does, belong to `deterministic`.
  const varying = new Set(
    unfoldedPairs(seen).flatMap(([previous, now]) => {
      const old = linesOf(previous.request.messages);
      return linesOf(now.request.messages).flatMap((line, index) => (line === old[index] ? [] : [index]));
    }),
  );
  const steady = (messages: readonly Message[]): string =>
    linesOf(messages)
      .filter((_, index) => !varying.has(index))
      .join("\n");
  const fault = firstFault(seen.folds, ({ before, messages }) => {
    if (!systemPromptOf(before)) return undefined;
    if (!systemPromptOf(messages)) return "the system prompt was dropped, or is no longer first.";
    const [old, now] = [steady(before), steady(messages)];
    return old !== now && `the system prompt was rewritten: ${firstDifference(old, now)}.`;
  });
  return fault ? fail(fault, keepsSystem.advice) : pass(keepsSystem.passed);
};

/** What the agent itself puts before the model's first reply: its tools, its system prompt and any summary. */
function headOf({ request: { messages, tools } }: AgentRequest): string {
  const replied = messages.findIndex(({ role }) => role === "assistant");
  const opening = messages.slice(0, replied === -1 ? 0 : replied).map(({ content }) => content);
  return replied === -1 ? "" : [JSON.stringify(tools), ...opening].join("\n");
}

/** One input cannot be folded twice from outside, but a clock or a random id also shows between requests. */
export const keepsItsPrefix: AgentCheck = (seen) => {
  const pairs = unfoldedPairs(seen).filter(([previous]) => headOf(previous));
  const changed = pairs.filter(([previous, now]) => headOf(previous) !== headOf(now));
  // A single change may be midnight.
  const [, [previous, now] = []] = changed;
  const count = plural(pairs.length, "request");
  if (!previous || !now) return pass(`Between folds, the tools, system prompt and summary held still over ${count}.`);
  const where = firstDifference(headOf(previous), headOf(now));
  return fail(
    `With no fold, the prompt's opening changed in ${changed.length} of ${count}: ${where}.`,
    deterministic.advice,
  );
};
