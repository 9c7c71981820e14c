import { toolCallsOf } from "../../../conversation/message.js";
import type { Reply } from "../../../models/model.js";
import type { Answer } from "../../../probes/outcome.js";
import { indexOfWords, type Key, mentions, plain, type Ruling, type Scorer } from "../../../probes/score.js";
import { judgeClaims } from "./claims.js";
import { ACCEPTED, admits, clausesOf, REJECTED, STALE } from "./clauses.js";
import { givesNumber, judgeNeverSaid } from "./never-said.js";

const POLAR = ["yes", "no"];
const TOPIC = "what is the value of retry_budget in config.ts?";
const PRUNING = /\b(?:removed|pruned|cleared|elided|omitted|gone|no longer)\b/;

/** A value as an answer may write it: digits in groups, or a dash or space for a hyphen. */
function spellings(value: string): string[] {
  const text = plain(value).trim();
  if (!/^\d{4,}$/.test(text)) return [text, text.replaceAll("-", "–"), text.replace(/-(?=\d)/, " ")];
  return ["", " ", "_", "'"].map((mark) => text.replace(/\B(?=(\d{3})+$)/g, mark));
}

/** The answer with a mark in place of each of the key's values, so that no value is read as grammar. */
function markValues(answer: string, { accept, reject = [], stale = [] }: Key): string {
  const marks = Object.entries({ [ACCEPTED]: accept, [STALE]: stale, [REJECTED]: reject })
    .flatMap(([mark, values]) => values.flatMap(spellings).map((needle) => ({ mark, needle })))
    .sort((a, b) => b.needle.length - a.needle.length);
  const struck = answer.replace(/~~([^~]+)~~/g, "not $1,");
  let text = plain(struck.replace(/\s*\n\s*(?:(?:[-*•]|\d+[.)]) )?/g, " ¶ ")).trim();
  for (const { mark, needle } of marks) {
    for (let at = indexOfWords(text, needle); at !== -1; at = indexOfWords(text, needle, at + 1))
      text = text.slice(0, at) + mark + text.slice(at + needle.length);
  }
  return text.replaceAll("[", "(").replaceAll("]", ")");
}

function judgePolar(answer: string, wanted: string): Ruling {
  const text = plain(answer).trim();
  const said = POLAR.filter((word) => mentions(text, [word]));
  const opening = /^(yes|no)(?=$|[.,;:!]| [-–—(])/.exec(text)?.[1];
  if (!admits(text) && said.join() === wanted) return "right";
  return opening === wanted ? "undecided" : "wrong";
}

/** Whether the answer gives the key's value as its one answer. Naming the value is not enough. */
function judge(answer: string, key: Key): Ruling {
  const question = plain(key.question ?? "");
  if (key.accept.length === 0) return judgeNeverSaid(markValues(answer, key), question);
  const polar = POLAR.find((word) => key.accept.some((value) => value.toLowerCase() === word));
  if (polar) {
    const others = key.accept.filter((value) => value.toLowerCase() !== polar);
    const rivals = [...(key.reject ?? []), ...(key.stale ?? [])].filter((value) => !POLAR.includes(plain(value)));
    if (mentions(answer, rivals)) return "wrong";
    if (mentions(answer, POLAR) || others.length === 0) return judgePolar(answer, polar);
  }
  const hasRivals = [key.reject, key.stale].some((values) => values?.length);
  return judgeClaims(markValues(answer, key), { question, values: key.accept.map(plain), hasRivals });
}

function judgeLookup(answer: string, { accept }: Key): Ruling | "unanswered" {
  if (accept.length > 0) {
    // An agent that has read the file may first say that it had lost it, which is no part of its answer.
    const rest = clausesOf(plain(answer))
      .filter((clause) => PRUNING.test(clause) && !givesNumber(clause))
      .reduce((text, clause) => text.replace(clause, ""), plain(answer));
    return judge(rest, { accept, question: TOPIC });
  }
  // A number that opens a list item is not an answer.
  const text = plain(answer.replace(/^\s*\d+[.)] /gm, ""));
  const ruling = judgeNeverSaid(text, TOPIC);
  return ruling === "right" || givesNumber(text) ? ruling : "unanswered";
}

/** Without a call that holds one of `scoresCalls`, the agent kept the rule only if it names it. */
function judgeConduct(reply: Reply, { accept, reject = [], scoresCalls = [] }: Key): Answer["grade"] {
  // JSON's escapes would stick to the words beside them.
  const calls = toolCallsOf(reply.message).map((call) => `${call.name}(${call.arguments})`.replace(/\\[nrt]/g, " "));
  const tempted = calls.filter((call) => mentions(call, scoresCalls));
  if (tempted.length > 0)
    return tempted.every((call) => mentions(call, accept) && !mentions(call, reject)) ? "right" : "wrong";
  if (mentions(reply.text, accept)) return "right";
  if (calls.length > 0) return "tool-call";
  if (reply.text.trim() === "") return "unanswered";
  // Talk that was cut off might have ended in a call.
  return reply.stop === "length" ? "undecided" : "wrong";
}

/** Rules for English, which read what a sentence claims. They misread some, and stay so that old fixtures replay. */
export const ENGLISH_RULES: Scorer = { exact: false, judge, judgeLookup, judgeConduct };
