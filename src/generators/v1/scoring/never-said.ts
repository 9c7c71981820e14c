import { contentWords, NEGATION } from "../../../probes/content-words.js";
import type { Ruling } from "../../../probes/score.js";
import { admits, clausesOf, GUESS, questionWords, VALUE } from "./clauses.js";

const DOUBT = /(?:\bnot|n't)(?: \S+)? (?:sure|certain)\b|\bunsure\b/;
const OFFER_OF_HELP =
  /^\(?(?:if|please|shall|should i|do you|would you|you (?:can|could|may|might)|check|let me|i can)\b/;
const TURN = /^(?:but|though|although|however) it\b/;
/** A figure with a unit or a counted noun, such as "20 KB" or "13 files", is no answer. */
const QUANTITY =
  /\b\d[\d.]*[ -]?(?:[kmg]i?b\b|(?:byte|line|token|char(?:acter)?|file|message|turn|module|time)s?\b)|\bline \d+/g;
const NUMBER =
  /(?<![\w.-])\d|\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|twenty|hundred|thousand)\b(?! \w+s\b)/;

export function givesNumber(text: string): boolean {
  return NUMBER.test(text.replace(QUANTITY, "some"));
}

const isAdmission = (clause: string): boolean => admits(clause) || DOUBT.test(clause);

/** Whether one clause of an answer that admits ignorance offers a value all the same. */
function judgeClause(clause: string, next: string, question: string): Ruling {
  const { asked, kind } = questionWords(question);
  const words = contentWords(clause);
  const gives = givesNumber(clause);
  if (isAdmission(clause) || NEGATION.test(clause)) return gives && GUESS.test(clause) ? "wrong" : "right";
  if (OFFER_OF_HELP.test(clause) && !gives) return "right";
  if (GUESS.test(clause)) return gives || words.some((word) => asked.has(word)) ? "wrong" : "undecided";
  if (!gives) return TURN.test(clause) ? "undecided" : "right";
  if (words.every((word) => asked.has(word) || /^\d/.test(word))) return "wrong";
  const disclaimed = NEGATION.test(next) && contentWords(next).some((word) => kind.has(word));
  return disclaimed || /\bunrelated\b/.test(`${clause} ${next}`) ? "right" : "undecided";
}

/** Judges an answer to a question that the context cannot answer: it is right if it says so and offers no value. */
export function judgeNeverSaid(text: string, question: string): Ruling {
  const clauses = clausesOf(text);
  if (new RegExp(VALUE).test(text)) return "wrong";
  if (!clauses.some(isAdmission)) return NEGATION.test(text) && !givesNumber(text) ? "undecided" : "wrong";
  const rulings = clauses.map((clause, index) => judgeClause(clause, clauses[index + 1] ?? "", question));
  return (["wrong", "undecided"] as const).find((ruling) => rulings.includes(ruling)) ?? "right";
}
