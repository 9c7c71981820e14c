import { systemPromptOf } from "../../conversation/message.js";
import { profileOfName } from "../../serve/profile.js";
import { whoRefuses } from "../../simulator/who-refuses.js";
import { whyRefused } from "../../simulator/why-refused.js";
import type { AgentRequest } from "../../subjects/agent/request.js";
import { plural } from "../../text/format.js";
import { outputBudgetOf } from "../../wire/body.js";
import { cacheLossFault, describeCacheLoss } from "../cache-loss.js";
import { type AgentEvidence, type Fault, firstDifference, tokens } from "../check.js";
import { budgetRefusal } from "../refusals.js";
import { LARGEST_OUTPUT } from "../summariser.js";
import { cacheOf } from "./cache.js";
import type { ObservedAgent } from "./observe.js";

// An agent sends its own requests, so some faults show in those, also where no fold came.

const TRIGGER_ADVICE =
  "Before each request, count the last usage and all that was added since, and compact with room to spare. If the " +
  "agent does not read FOLDCHECK_WINDOW, pass its own window as --window.";
const KINDS = { working: "a working request", summary: "a summary request", aside: "a side request" };

function nameOf({ number, kind, turn }: AgentRequest): string {
  return `request ${number} (${KINDS[kind]} in turn ${turn})`;
}

/** Why the provider whose API the agent speaks would refuse a request, whichever of its models were asked. */
function refusalOf(sent: AgentRequest): string | undefined {
  const { api, body, headers, request } = sent;
  const [provider, model] = api === "messages" ? ["Anthropic", "claude-unnamed"] : ["OpenAI", "gpt-unnamed"];
  const wire = api === "responses" ? { ...body, input: body.messages } : body;
  const reason = whyRefused(api, wire, profileOfName(model, api), headers);
  if (reason) return `${provider} would refuse ${nameOf(sent)}: ${reason}`;
  const prefills = request.messages.at(-1)?.role === "assistant";
  return prefills ? `Anthropic would refuse ${nameOf(sent)}: it ends with a message of the assistant's.` : undefined;
}

/** A model that the agent names may write more than the default allows. */
function overBudget(sent: AgentRequest, maxOutput: number | undefined): Fault | undefined {
  const limit = maxOutput ?? Math.max(LARGEST_OUTPUT, profileOfName(sent.model, sent.api).maxOutput);
  const refusal = budgetRefusal(outputBudgetOf(sent.body) ?? 0, limit);
  return refusal && { ...refusal, seen: `A provider would refuse ${nameOf(sent)} ${refusal.seen}` };
}

export function refusalEvidence({ requests, settings }: ObservedAgent): AgentEvidence {
  const passed = `All ${requests.length} requests kept the rules of their API.`;
  return {
    folds: [],
    fault: requests.map((sent) => refusalOf(sent) ?? overBudget(sent, settings.maxOutput)).find(Boolean),
    passed,
  };
}

/** An agent may be meant for one provider alone, so another's refusal is no failure. Few others speak Responses. */
export function refusedElsewhere({ requests }: ObservedAgent): string[] {
  for (const sent of requests.filter(({ api }) => api !== "responses")) {
    const refusal = whoRefuses(sent.request);
    if (refusal) return refusalOf(sent) ? [] : [`Other providers would refuse ${nameOf(sent)}. ${refusal}`];
  }
  return [];
}

/** Each working request with the one before it, where no fold came between them. */
function unfoldedPairs({ requests, folds }: ObservedAgent): [AgentRequest, AgentRequest][] {
  const working = requests.filter(({ kind }) => kind === "working");
  return working.flatMap((now, index): [AgentRequest, AgentRequest][] => {
    const previous = working[index - 1];
    return previous && !folds.some(({ place }) => place.request === now.number) ? [[previous, now]] : [];
  });
}

/** The indexes of the lines of the system prompt that changed with no fold. */
export function varyingLinesOf(agent: ObservedAgent): Set<number> {
  const linesOf = ({ request }: AgentRequest): string[] => systemPromptOf(request.messages).split("\n");
  return new Set(
    unfoldedPairs(agent).flatMap(([previous, now]) => {
      const old = linesOf(previous);
      return linesOf(now).flatMap((line, index) => (line === old[index] ? [] : [index]));
    }),
  );
}

/** What the agent itself puts before the model's first reply: its tools, its system prompt and any summary. */
function headOf({ request: { messages, tools } }: AgentRequest): string {
  const replied = messages.findIndex(({ role }) => role === "assistant");
  const opening = messages.slice(0, replied === -1 ? 0 : replied).map(({ content }) => content);
  return replied === -1 ? "" : [JSON.stringify(tools), ...opening].join("\n");
}

/** One input cannot be folded twice from outside, but a clock or a random id also shows between requests. */
export function prefixEvidence(agent: ObservedAgent): AgentEvidence {
  const pairs = unfoldedPairs(agent).filter(([previous]) => headOf(previous));
  const changed = pairs.filter(([previous, now]) => headOf(previous) !== headOf(now));
  // The first change is forgiven, because the date may have changed at midnight.
  const [, second] = changed;
  const count = plural(pairs.length, "request");
  const where = second && firstDifference(headOf(second[0]), headOf(second[1]));
  const { betweenFolds } = cacheOf(agent);
  const { maxCacheLoss } = agent.settings;
  const limit = maxCacheLoss === undefined ? " --max-cache-loss sets a limit." : "";
  const lost = betweenFolds.lostUsd > 0 ? `\n${describeCacheLoss(betweenFolds)}${limit}` : "";
  return {
    folds: [],
    fault: where
      ? `With no compaction, the prompt's opening changed in ${changed.length} of ${count}: ${where}.`
      : cacheLossFault(betweenFolds, maxCacheLoss),
    passed: `Between compactions, the tools, system prompt and summary held still over ${count}.${lost}`,
  };
}

function largestWorking({ requests }: ObservedAgent): number {
  return Math.max(0, ...requests.filter(({ kind }) => kind === "working").map((request) => request.tokens));
}

function lateTrigger(agent: ObservedAgent): Fault | undefined {
  const [largest, { window }] = [largestWorking(agent), agent.settings];
  const cause = agent.folds.length > 0 ? "The trigger fires too late" : "The agent never compacted";
  const seen = `${cause}: it sent ${tokens(largest)} in a window of ${tokens(window)}.`;
  return largest > window ? { seen, advice: TRIGGER_ADVICE } : undefined;
}

export function triggerEvidence(agent: ObservedAgent): AgentEvidence {
  const most = `${tokens(largestWorking(agent))} in a window of ${tokens(agent.settings.window)}`;
  return {
    folds: agent.folds,
    fault: lateTrigger(agent),
    passed: `It sent at most ${most}, and no compaction came again at once.`,
  };
}

export function windowEvidence(agent: ObservedAgent): AgentEvidence {
  const { window } = agent.settings;
  const budgetOf = ({ body }: AgentRequest): number => outputBudgetOf(body) ?? 0;
  const over = agent.requests.find(
    (request) => request.kind === "summary" && request.tokens + budgetOf(request) > window,
  );
  const budget = over && budgetOf(over) ? ` and an output budget of ${tokens(budgetOf(over))}` : "";
  const fault =
    over &&
    `A summary request in turn ${over.turn} has ${tokens(over.tokens)}${budget}, in a window of ${tokens(window)}.`;
  return {
    folds: agent.folds,
    fault: fault ?? lateTrigger(agent),
    passed: "No request passed the window, a summary's output budget included.",
  };
}
