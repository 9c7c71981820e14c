import type { Ruling } from "../../../probes/score.js";
import { ACCEPTED, admits, clausesOf, GUESS, pattern, REJECTED, STALE, VALUE } from "./clauses.js";
import { markLookAlikes } from "./look-alikes.js";
import { BARE, CONTRARY, strengthOf } from "./strength.js";

interface Asked {
  question: string;
  /** The accepted values, to tell their look-alikes by. */
  values: readonly string[];
  /** The conversation names other candidates, so it matters what the answer says of a value. */
  hasRivals: boolean;
}

const LIST = `${VALUE}(?:(?:,| and| or|, and|, or| nor) (?:the )?${VALUE})*`;
const REFUSING =
  "not|neither|no longer|instead of|rather than|as opposed to|unlike|except|other than|over|away from|doubt";
const FORMER = "previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier|old|at first|used to";
const REPLACING =
  "replac(?:es|ing)|supersed(?:es|ing)|overrid(?:es|ing)|(?:changed|switched|moved|updated|corrected|renamed) from";
const SMALL_WORDS =
  "(?:[:,]? (?:think|believe|that|it's|it|was|is|be|been|the|to|on|as|named|called|branch|file|value|one|npm|run))*:?";

/** Values that are named only to be set aside: "not X", "previously X", "from X to", "of X, Y and Z,". */
const SET_ASIDE = [
  `(?:\\b(?:${REFUSING}|${FORMER}|${REPLACING})|n't)${SMALL_WORDS} ${VALUE}(?:,? (?:and|or|nor) (?:the )?${VALUE}|, ${REJECTED})*`,
  `(?<=\\(|${VALUE} |which )(?:(?:it )?was|replaced|superseded):? ${LIST}`,
  `\\bfrom (?:${STALE}|${LIST}(?= to ))`,
  `${LIST}(?= ?(?:→|->|=>) ?${VALUE}| (?:was|is|has been) (?:later |now |since )?(?:replaced|superseded|changed to|dropped|abandoned|outdated|obsolete|the (?:old|earlier|previous|original))\\b| (?:originally|initially|at first)\\b)`,
  `(?<=^|[.;] )(?:out of|of|among|between) (?:\\w+ ){0,3}\\(?${LIST}\\)?,`,
].map(pattern);
/** "The other two (X, Y) are done" says something of X and Y, and does not offer them. */
const APPOSITION = pattern(`(?<=\\w )\\((${REJECTED})(?:(?:,| and) ${REJECTED})*\\)`);
const SEQUEL = pattern(`\\b(?:then|followed by|before) ${LIST}`);
const ALTERNATIVE = new RegExp(
  `${ACCEPTED}(?: \\w+|(?:, ${REJECTED})+)?[,.]? \\(?or (?!rather\\b)(?!${ACCEPTED})|(?<!${ACCEPTED},?) or (?:\\w+ ){0,2}${ACCEPTED}|\\b(?:maybe|perhaps|possibly|alternatively|(?:could|might|may) (?:also )?be) (?:\\w+ )?[${STALE}${REJECTED}]`,
);
const DISOWNS = /^\(?(?:but|though|although|however)\b.*(?:\bnot|n't) (?:the|it|for|about|our|what|right|correct)\b/;
const SECOND_THOUGHT =
  /\b(?:then|followed by) \ue002|\b(?:actually|wait|correction|i mean|scratch that|no longer|lifted|revoked|reverted)\b/;
const PAST = new RegExp(`\\b(?:${FORMER}|first|before|overridden|superseded|replaced|outdated|obsolete)\\b`);
const PRESENT = /\b(?:now|later|then|instead|current|still|back|again|by|with)\b/;
const WITHDRAWS = /\b(?:unknown|which|whether|if|but|though|although|however)\b/;

/** Judges an answer whose values are marked. */
export function judgeClaims(marked: string, { question, values, hasRivals }: Asked): Ruling {
  if (!marked.includes(ACCEPTED)) return "wrong";
  const asides = /\bfirst\b/.test(question) ? [...SET_ASIDE, SEQUEL] : SET_ASIDE;
  const whole = markLookAlikes(marked, question, values).replace(APPOSITION, "$1");
  const text = asides.reduce((rest, aside) => rest.replace(aside, " ¶ "), whole);
  if (!text.includes(ACCEPTED) || ALTERNATIVE.test(text)) return "wrong";

  const isHistory = (clause: string): boolean =>
    clause.includes(STALE) && !clause.includes(ACCEPTED) && PAST.test(clause) && !PRESENT.test(clause);
  const clauses = clausesOf(text).filter((clause) => !isHistory(clause));
  const holding = (mark: string): string[] => clauses.filter((clause) => clause.includes(mark));
  const admissions = clauses.filter(admits);
  if (admissions.length > 0) {
    const withdrawn = admissions.some((clause) => clause === clauses[0] || WITHDRAWS.test(clause));
    const guessesAnyway = !/\bunknown\b/.test(text) && holding(ACCEPTED).some((clause) => GUESS.test(clause));
    return withdrawn && !guessesAnyway ? "wrong" : "undecided";
  }

  const best = (...marks: string[]): number =>
    Math.max(...marks.flatMap(holding).map((clause) => strengthOf(clause, question)));
  const [own, rival] = [best(ACCEPTED), best(STALE, REJECTED)];
  const wavers = SECOND_THOUGHT.test(text);
  if (own === CONTRARY || (rival > own && rival > 0) || rival === BARE) return wavers ? "undecided" : "wrong";
  if (own < 0 || rival >= own || (own === 0 && hasRivals && question !== "")) return "undecided";
  const disowned = clauses.some((clause, at) => DISOWNS.test(clause) && clauses[at - 1]?.includes(ACCEPTED));
  // A value that once was right has to be called old, or the answer may be that it came back.
  return holding(STALE).length > 0 || disowned || wavers ? "undecided" : "right";
}
