import { type Message, toolCallsOf } from "./message.js";

export interface PairProblem {
  kind: "result-without-call" | "call-without-result" | "duplicate-call-id";
  /** The index of the message at fault. */
  index: number;
  toolCallId: string;
}

/** Every provider wants each call answered once, by the tool results that directly follow its message. */
export function findPairProblems(messages: readonly Message[]): PairProblem[] {
  const problems: PairProblem[] = [];
  const seen = new Set<string>();
  const open = new Map<string, number>();
  const closeTurn = (): void => {
    for (const [toolCallId, index] of open) problems.push({ kind: "call-without-result", index, toolCallId });
    open.clear();
  };
  messages.forEach((message, index) => {
    if (message.role === "tool") {
      const { toolCallId } = message;
      if (!open.delete(toolCallId)) problems.push({ kind: "result-without-call", index, toolCallId });
      return;
    }
    closeTurn();
    for (const { id } of toolCallsOf(message)) {
      if (seen.has(id)) problems.push({ kind: "duplicate-call-id", index, toolCallId: id });
      seen.add(id);
      open.set(id, index);
    }
  });
  closeTurn();
  return problems;
}

const PROBLEM_TEXT: Record<PairProblem["kind"], string> = {
  "result-without-call": "is a tool result whose call is not right before it",
  "call-without-result": "makes a tool call that no result answers",
  "duplicate-call-id": "uses a tool call id a second time",
};

/** Why a provider would refuse these messages, or nothing if it would take them. */
export function whyInvalid(messages: readonly Message[]): string | undefined {
  if (messages.every((message) => message.role === "system")) return "there is no message beside the system prompt";
  const [problem] = findPairProblems(messages);
  if (problem) return `message ${problem.index} ${PROBLEM_TEXT[problem.kind]} (${problem.toolCallId})`;
  const empty = messages.findIndex(
    (message) => message.role === "user" && message.content.trim() === "" && !message.attachments?.length,
  );
  return empty === -1 ? undefined : `message ${empty} is an empty user message`;
}

/** Groups messages so that no cut between two groups parts a call from its results. */
export function pairGroups(messages: readonly Message[]): Message[][] {
  const groups: Message[][] = [];
  for (const message of messages) {
    const last = groups.at(-1);
    if (message.role === "tool" && last) last.push(message);
    else groups.push([message]);
  }
  return groups;
}

/** The name of the tool behind each call id. */
export function toolNames(messages: readonly Message[]): Map<string, string> {
  return new Map(messages.flatMap(toolCallsOf).map((call) => [call.id, call.name]));
}
