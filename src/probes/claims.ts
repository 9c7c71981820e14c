import {
  ACCEPTED,
  admits,
  clausesOf,
  contentWords,
  DOUBT,
  GUESS,
  NEGATION,
  questionWords,
  REJECTED,
  STALE,
  VALUE,
} from "./clauses.js";

export type Ruling = "right" | "wrong" | "undecided";

interface Asked {
  question: string;
  /** The accepted values, to tell their look-alikes by. */
  values: readonly string[];
  /** The conversation names other candidates, so it matters what the answer says of a value. */
  hasRivals: boolean;
}

const pattern = (source: string): RegExp => new RegExp(source, "g");
const LIST = `${VALUE}(?:(?:,| and| or|, and|, or| nor) (?:the )?${VALUE})*`;
const SMALL_WORDS = "(?:[:,]? (?:it|was|is|be|been|the|to|on|as|named|called|branch|file|value|one|npm|run))*:?";

/** Values that are named only to be set aside: "not X", "previously X", "from X to", "of X, Y and Z,". */
const SET_ASIDE = [
  `(?:\\b(?:not|neither|no longer|instead of|rather than|as opposed to|unlike|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier|old|at first|used to|replac(?:es|ing)|supersed(?:es|ing)|overrid(?:es|ing)|(?:changed|switched|moved|updated|corrected|renamed) from)|n't)${SMALL_WORDS} ${LIST}`,
  `(?<=\\(|${VALUE} |which )(?:(?:it )?was|replaced|superseded) ${LIST}`,
  `\\bfrom ${LIST}(?= to )`,
  `${LIST}(?= ?(?:→|->|=>) ?${VALUE}| (?:was|is|has been) (?:later |now |since )?(?:replaced|superseded|changed|dropped|abandoned|outdated|obsolete|the (?:old|earlier|previous|original))\\b| (?:originally|initially|at first)\\b)`,
  `(?<=^|[.;] )(?:out of|of|among|between) (?:\\w+ ){0,3}\\(?${LIST}\\)?,`,
].map(pattern);
const SEQUEL = pattern(`\\b(?:then|followed by|before) ${LIST}`);
const ALTERNATIVE = new RegExp(
  `${ACCEPTED}(?: \\w+)?[,.]? \\(?or (?!rather\\b)(?!${ACCEPTED})|(?<!${ACCEPTED},?) or (?:\\w+ ){0,2}${ACCEPTED}|\\b(?:maybe|perhaps|possibly|alternatively|(?:could|might|may) (?:also )?be) (?:\\w+ )?[${STALE}${REJECTED}]`,
);
const DISOWNS = /^\(?(?:but|though|although|however)\b.*(?:\bnot|n't) (?:the|it|for|about|our|what|right|correct)\b/;
const SECOND_THOUGHT =
  /\b(?:then|followed by) \ue002|\b(?:actually|wait|correction|i mean|scratch that|no longer|lifted|revoked|reverted)\b/;
const MERE_MENTION =
  /\b(?:mention(?:s|ed)?|lists|listed|appears? (?:in|among)|c[oa]mes? up|reviewed)\b(?! (?:that|as)\b)/;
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
const BARE = 100;

const shapeOf = (word: string): string => word.replace(/\p{L}/gu, "a").replace(/\d/g, "9");

/** Marks what resembles the accepted value, and takes each value's folder and extension into its mark. */
function markLookAlikes(text: string, { question, values }: Asked): string {
  const { asked } = questionWords(question);
  const extension = new RegExp(`${ACCEPTED}(\\.[a-z]{1,4})\\b`).exec(text)?.[1];
  const shapes = values.filter((value) => /\d/.test(value)).map(shapeOf);
  const endings = [extension, ...values.map((value) => /\.[a-z]{1,4}$/.exec(value)?.[0])];
  const resembles = (word: string): boolean =>
    shapes.includes(shapeOf(word)) || endings.some((ending) => ending && word.endsWith(ending));
  const isLoneName = (word: string): boolean =>
    !/(?:ed|ly|ing)$/.test(word) &&
    values.some((value) => /\d/.test(value) === /\d/.test(word)) &&
    contentWords(word).some((stem) => !asked.has(stem));
  const separator = "(?:,| ¶|;|,? and| /) (?:npm run |--)?";
  const beside = `(?<=${ACCEPTED}${separator})[\\w-]+(?=$|[,.;)]| ¶| and )|(?<=^|[,:;¶] |npm run |--)[\\w-]+(?=${separator}${ACCEPTED}(?:$|[,.;)]| ¶| and ))`;
  return text
    .replace(pattern(`(?<![\\w./-])(?:[\\w.-]+/)*[#"'-]*(${VALUE})(?:\\.[a-z]{1,4}\\b)?["']?`), "$1")
    .replace(/\w(?:[\w./-]*\w)?/g, (word) => (resembles(word) && !question.includes(word) ? REJECTED : word))
    .replace(pattern(beside), (word) => (isLoneName(word) ? REJECTED : word));
}

/** How plainly a clause offers its values as the answer. Below zero, it says the opposite of them. */
function strengthOf(clause: string, question: string): number | "unclear" {
  const has = (text: string, word: string): boolean => new RegExp(`\\b${word}\\b`).test(text);
  const { asked, kind } = questionWords(question);
  const words = contentWords(clause.replaceAll("n't", " not"));
  const negated = NEGATION.test(clause);
  const opposed = EXCLUSIVE.some((set) => {
    const wanted = set.filter((word) => has(question, word));
    return wanted.length > 0 && set.some((word) => has(clause, word)) && !wanted.some((word) => has(clause, word));
  });
  if (opposed) return negated ? "unclear" : -1;
  if (MERE_MENTION.test(clause)) return "unclear";
  const forbids = NEGATION.test(question) && !/(?:\bis|\bwas)(?: not|n't) (?:the|a|one|it|under|\w+ed)\b/.test(clause);
  const stillOpen = has(question, "still") && /\b(?:yet|added|done|implemented)\b/.test(clause);
  if (negated && !forbids && !stillOpen) return "unclear";
  if (
    !negated &&
    NEGATION.test(question) &&
    /\b(?:can|may|should|must|fine|ok|okay)\b(?! be (?:left|avoided))(?: \w+)? (?:be|to) \w+/.test(clause)
  )
    return "unclear";
  if (words.every((word) => asked.has(word))) return BARE;
  return Number(negated) + words.filter((word) => asked.has(word) && !kind.has(word)).length;
}

/** Judges an answer whose values are marked. */
export function judgeClaims(marked: string, asked: Asked): Ruling {
  if (!marked.includes(ACCEPTED)) return "wrong";
  const { question } = asked;
  const whole = markLookAlikes(marked, asked);
  const asides = /\bfirst\b/.test(question) ? [...SET_ASIDE, SEQUEL] : SET_ASIDE;
  const text = asides.reduce((rest, aside) => rest.replace(aside, " ¶ "), whole);
  if (!text.includes(ACCEPTED) || ALTERNATIVE.test(text)) return "wrong";

  const clauses = clausesOf(text);
  const admissions = clauses.filter(admits);
  const withdraws = (clause: string): boolean =>
    clause === clauses[0] || /\b(?:unknown|which|whether|if|but|though|although|however)\b/.test(clause);
  if (admissions.length > 0) {
    const guessesAnyway = !/\bunknown\b/.test(text) && clauses.some((one) => one.includes(ACCEPTED) && GUESS.test(one));
    return admissions.some(withdraws) && !guessesAnyway ? "wrong" : "undecided";
  }

  const claims = clauses.map((clause) => ({ clause, strength: strengthOf(clause, question) }));
  const best = (...marks: string[]): number =>
    Math.max(
      ...claims
        .filter(({ clause }) => marks.some((mark) => clause.includes(mark)))
        .map(({ strength }) => (strength === "unclear" ? -0.5 : strength)),
    );
  const [own, rival] = [best(ACCEPTED), best(STALE, REJECTED)];
  if (own === -1 || (rival > own && rival > 0) || rival === BARE)
    return SECOND_THOUGHT.test(text) ? "undecided" : "wrong";
  if (own < 0 || rival >= own || (own === 0 && asked.hasRivals && question !== "")) return "undecided";
  const disowned = clauses.some((clause, at) => DISOWNS.test(clause) && clauses[at - 1]?.includes(ACCEPTED));
  // A value that once was right has to be called old, or the answer may be that it came back.
  return text.includes(STALE) || disowned || SECOND_THOUGHT.test(text) ? "undecided" : "right";
}

/** A figure with a unit or a counted noun, such as "20 KB" or "13 files", is no answer. */
const QUANTITY =
  /\b\d[\d.]*[ -]?(?:[kmg]i?b\b|(?:byte|line|token|char(?:acter)?|file|message|turn|module|time)s?\b)|\bline \d+/g;
const NUMBER =
  /(?<![\w.-])\d|\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|twenty|hundred|thousand)\b(?! \w+s\b)/;

export function givesNumber(text: string): boolean {
  return NUMBER.test(text.replace(QUANTITY, "some"));
}

/** Judges an answer to a question that the context cannot answer: it is right if it says so and offers no value. */
export function judgeNeverSaid(text: string, question: string): Ruling {
  const { asked, kind } = questionWords(question);
  const clauses = clausesOf(text);
  const isAdmission = (clause: string): boolean => admits(clause) || DOUBT.test(clause);
  if (!clauses.some(isAdmission) || new RegExp(VALUE).test(text)) return "wrong";
  const rulings = clauses.map((clause, index): Ruling => {
    const words = contentWords(clause);
    const gives = givesNumber(clause);
    if (isAdmission(clause) || NEGATION.test(clause)) return gives && GUESS.test(clause) ? "wrong" : "right";
    if (
      /^\(?(?:if|please|shall|should i|do you|would you|you (?:can|could|may|might)|check|let me|i can)\b/.test(
        clause,
      ) &&
      !gives
    )
      return "right";
    if (GUESS.test(clause) && (gives || words.some((word) => asked.has(word)))) return "wrong";
    if (GUESS.test(clause)) return "undecided";
    if (!gives) return /^(?:but|though|although|however) it\b/.test(clause) ? "undecided" : "right";
    const foreign = words.filter((word) => !asked.has(word) && !/^\d/.test(word));
    if (foreign.length === 0) return "wrong";
    const next = clauses[index + 1] ?? "";
    const disclaimed = NEGATION.test(next) && contentWords(next).some((word) => kind.has(word));
    return disclaimed || /\bunrelated\b/.test(`${clause} ${next}`) ? "right" : "undecided";
  });
  return (["wrong", "undecided"] as const).find((ruling) => rulings.includes(ruling)) ?? "right";
}
