import { contentWords, NEGATION } from "../../../probes/content-words.js";
import { questionWords, VALUE } from "./clauses.js";

/** A question that holds one of a set is not answered by a clause that holds another. */
const EXCLUSIVE = [
  ["before", "after"],
  ["first", "second", "third", "last"],
  ["failed", "passed", "succeeded"],
  ["never", "always", "freely", "safe", "allowed"],
  ["still", "already"],
  ["ruled", "suspect"],
  ["moving", "proposed", "considered", "rejected"],
];
/** The strength of a clause that holds nothing but a value and the question's own words. */
export const BARE = 100;

/** The clause says the opposite of what was asked. */
export const CONTRARY = -2;
/** The clause says something of the value, and it cannot be told what. */
const UNCLEAR = -1;

const MERE_MENTION =
  /\b(?:mention(?:s|ed)?|lists?|listed|appears? (?:in|among)|c[oa]mes? up|reviewed|another|alternative|candidates?)\b(?! (?:that|as)\b)/;
/** A question that asks what is not so, and the word that it denies: "never be edited", "ruled out as the cause". */
const DENIAL = /\b(?:never|not|ruled out)\b([^\n]*)\?/;
const DENYING = /\b(?:ruled out|eliminated|excluded|forbid\w*|prohibited|avoid\w*|protected|off.limits)\b/;
const PERMITTING = /\b(?:can|may|should|must|fine|ok|okay)\b(?! be (?:left|avoided))(?: \w+)? (?:be|to) \w+/;
const DENIES_THE_CHOICE =
  /(?:\bnot|n't)(?: \w+)? (?:ruled|eliminated|excluded|the (?:one|file)|under|protected|off.limits)\b/;
const STILL_OPEN = /\b(?:yet|added|done|implemented)\b/;
/** The value is what the clause arrives at, as in "we went with X", and not what it describes. */
const ARRIVES = new RegExp(`${VALUE}(?: \\d\\S*)?$`);

const has = (text: string, word: string): boolean => new RegExp(`\\b${word}\\b`).test(text);

function opposes(clause: string, question: string): boolean {
  return EXCLUSIVE.some((set) => {
    const wanted = set.filter((word) => has(question, word));
    return wanted.length > 0 && set.some((word) => has(clause, word)) && !wanted.some((word) => has(clause, word));
  });
}

/** "The billing bug", where the question is about "the signup bug". */
function changesSubject(clause: string, question: string, asked: ReadonlySet<string>): boolean {
  return [...question.matchAll(/\b(?:for|of|in) the \w+ (\w+)/g)].some(([, noun]) => {
    const named = new RegExp(`\\b(?:for|of|in) the (\\w+) ${noun}\\b`).exec(clause)?.[1];
    return contentWords(named ?? "").some((word) => !asked.has(word));
  });
}

/** Whether the clause denies what the question denies, and nothing else. */
function agrees(clause: string, question: string): boolean {
  const negated = NEGATION.test(clause);
  const [denied] = contentWords(DENIAL.exec(question)?.[1] ?? "");
  if (denied === undefined) return !negated || (has(question, "still") && STILL_OPEN.test(clause));
  if (negated)
    return !DENIES_THE_CHOICE.test(clause) && (!has(question, "ruled") || contentWords(clause).includes(denied));
  return DENYING.test(clause) || !(contentWords(clause).includes(denied) || PERMITTING.test(clause));
}

/** How plainly a clause offers its values as the answer. At zero it only says something else of them. */
export function strengthOf(clause: string, question: string): number {
  const { asked, kind } = questionWords(question);
  const words = contentWords(clause.replaceAll("n't", " not"));
  const negated = NEGATION.test(clause);
  if (opposes(clause, question)) return negated ? UNCLEAR : CONTRARY;
  if (MERE_MENTION.test(clause) || changesSubject(clause, question, asked) || !agrees(clause, question)) return UNCLEAR;
  if (words.every((word) => asked.has(word))) return BARE;
  const echoes = words.filter((word) => asked.has(word) && !kind.has(word)).length;
  return echoes + Number(negated || ARRIVES.test(clause)) / 2;
}
