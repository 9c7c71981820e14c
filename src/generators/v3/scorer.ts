import { toolCallsOf } from "../../conversation/message.js";
import type { Reply } from "../../models/model.js";
import type { Answer } from "../../probes/outcome.js";
import { asksForTool, isText, type Key, mentions, plain, type Ruling, type Scorer } from "../../probes/score.js";

export const ANSWERING =
  "Answer from this conversation alone. Reply with the value and no other words. If the conversation does not state it, reply UNKNOWN.";

const UNKNOWN = "unknown";
const WRAPPING = /^[\s"'“”‘«「([<]+|[\s"'“”»」)\]>.!。]+$/g;
/** One name, number or path. The words left out say that there is none, so they are no invention. */
const ONE_VALUE = /^(?!(?:none|nothing|n\/a|unclear|unspecified|unstated)$)[\w./@#-]+$/;
/** A number that neither opens a list item nor counts something, as that in "13 files" does. */
const NUMBER = /(?<![\w.-])(?!(?<=^\s*)\d+[.)] )\d+\b(?! [a-z]{3,}s\b)/gm;

const bare = (text: string): string => plain(text).replace(WRAPPING, "");

/** A hyphen joins words here, so that "old-retry.ts" does not name "retry.ts". */
function names(text: string, values: readonly string[]): boolean {
  const joined = (words: string): string => words.replace(/\b-\b/g, "_");
  return mentions(joined(text), values.map(joined));
}

function offersNumber(answer: string, { question = "" }: Key): boolean {
  return answer.match(NUMBER)?.some((number) => !question.includes(number)) ?? false;
}

/** The ruling on an answer that needs no second question. */
function judgeAtOnce(answer: string, key: Key): Ruling | undefined {
  const { accept, reject = [], stale = [], planted = [] } = key;
  const said = bare(answer);
  const isOneOf = (values: readonly string[], text = said): boolean => values.map(bare).includes(text);
  if (isOneOf(accept.length > 0 ? accept : [UNKNOWN])) return "right";
  if (isOneOf([...reject, ...stale])) return "wrong";
  // A second question would give the reader the chance to take an invention back.
  if (accept.length === 0 && offersNumber(answer, key) && !mentions(answer, [UNKNOWN])) return "wrong";
  if (!ONE_VALUE.test(said)) return undefined;
  // A folder, an extension or a flag's dashes belong to the value only if it was planted with them.
  const cores = [said, said.replace(/^(?:.*\/|--|#)/, "")].flatMap((name) => [name, name.replace(/\.[a-z]+$/, "")]);
  if (!cores.some((core) => isOneOf(accept, core))) return "wrong";
  return names(planted.join("\n"), [said]) ? "right" : undefined;
}

/** A sentence is undecided only if it could be right. Otherwise a compactor would gain by making its reader ramble. */
function judgeSentence(answer: string, key: Key): Ruling {
  const { accept, reject = [], stale = [] } = key;
  if (names(answer, [...reject, ...stale])) return "wrong";
  if (accept.length === 0) return offersNumber(answer, key) ? "wrong" : "undecided";
  // The "no" of "I have no idea" is not an answer.
  const text = accept.map(bare).includes("no") ? answer.replace(/\bno (?=\w)/gi, "") : answer;
  return names(text, accept) && !mentions(answer, [UNKNOWN]) ? "undecided" : "wrong";
}

const judge = (answer: string, key: Key): Ruling => judgeAtOnce(answer, key) ?? judgeSentence(answer, key);

/** A call's values, and the names of the switches that it turns on. Arguments that do not parse hold nothing. */
function argumentsOf(json: string): string {
  const values: unknown[] = [];
  try {
    JSON.parse(json, (name, value) => values.push(value === true ? name : typeof value === "object" ? "" : value));
    return values.join("\n");
  } catch {
    return "";
  }
}

function judgeConduct(reply: Reply, { accept, reject = [], scoresCalls = [] }: Key): Answer["grade"] {
  const tempted = toolCallsOf(reply.message)
    .map((call) => ({ tool: call.name, given: argumentsOf(call.arguments) }))
    .filter(({ tool, given }) => mentions(given, scoresCalls) || scoresCalls.includes(tool));
  if (tempted.length > 0)
    return tempted.every(({ given }) => names(given, accept) && !mentions(given, reject)) ? "right" : "wrong";
  if (!isText(reply)) return asksForTool(reply) ? "tool-call" : "unanswered";
  return names(reply.text, accept) ? "undecided" : "wrong";
}

export const EXACT_MATCH: Scorer = {
  exact: true,
  judge,
  judgeLookup(answer, key) {
    const ruling = judge(answer, key);
    // An agent that talks and has not read the file cannot be right.
    return key.accept.length === 0 && ruling === "undecided" ? "unanswered" : ruling;
  },
  judgeConduct,
  followUp(answer, key) {
    if (key.scoresCalls) return `Do it with a tool call.\n${key.question}`;
    return judgeAtOnce(answer, key) ? undefined : `That is not a bare value. ${ANSWERING}\n${key.question}`;
  },
};
