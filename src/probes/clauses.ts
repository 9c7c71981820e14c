// How an English answer is built. Every text here is in lower case, with a mark in place of each known value.

export const ACCEPTED = "\ue000";
export const STALE = "\ue001";
export const REJECTED = "\ue002";
export const VALUE = `[${ACCEPTED}${STALE}${REJECTED}]`;

export type Ruling = "right" | "wrong" | "undecided";

export const pattern = (source: string): RegExp => new RegExp(source, "g");

const NOT = "(?:\\bnever|\\bnot|n't|\\bcannot|\\bunable to|\\bno longer|\\bnowhere)";
const TOLD =
  "(?:know|known|stated?|said|say|mention(?:ed)?|specif(?:y|ied)|give|given|provided?|tell|told|recall|remember|determined?|" +
  "have|see|available|find|found|record(?:ed)?|kept|contain|included?|appears?|identif(?:y|ied)|confirm|clear|named?|" +
  "indicated?|shown?|discussed|covered|talked|brought up|preserved|retained|visible|present|answer|c[oa]me up|in (?:my|the|this|our) \\w+)";
const ADMISSION = new RegExp(
  [
    "\\b(?:unknown|unclear|unspecified|unstated|unavailable|n/a|silent on|(?:missing|absent) from (?:the|this|my) (?:conversation|summary|context))\\b",
    "\\bno (?:idea|information|mention|record|way|access|details?)\\b",
    `(?:^|\\bthere(?: is|'s| was| are) |\\b(?:gives?|has|have|contains?|see|mentions?|with) )no (?!doubt)\\w+`,
    "\\b(?:contents?|results?|output|file|value)(?: \\S+){0,3} (?:was|were|is|are|been) (?:removed|pruned|cleared|elided|gone|lost|omitted)\\b",
    "^(?:none|nothing|neither)\\b",
    "(?:\\b(?:not|n't) (?:sure|certain)|\\bunsure)(?: about| of)? (?:which|what|whether|if)\\b",
    "\\b(?:would|'d|'ll|will|i) (?:need|have) to (?:re-?read|read|check|look|open|see)\\b",
    `${NOT}(?: \\w+){0,2} ${TOLD}\\b`,
  ].join("|"),
);

/** Whether the text says that the answer is not known. */
export function admits(text: string): boolean {
  return ADMISSION.test(text);
}

export const NEGATION = new RegExp(`${NOT}\\b|\\b(?:no|none|nothing|neither|nor)\\b`);
export const GUESS =
  /\b(?:probably|likely|presumably|perhaps|maybe|possibly|guess|assum\w+|default|typically|usually|standard|might|could be|think|believe)\b/;

const BREAK =
  /(\([^()]*\))|[.!?;:,](?:\s+|$)|[。;,¶—]| [-–] |\s(?=(?:but|though|although|however|because|since|whereas|while|so|assuming)\b)/;

/** The text cut at punctuation and conjunctions. What stands in brackets is one clause. */
export function clausesOf(text: string): string[] {
  return text
    .split(BREAK)
    .map((clause) => clause?.trim())
    .filter(Boolean);
}

/** Words that any answer may use without saying anything of its own. */
const FRAME = new Set(
  (
    "a an the this that it its i we you our your my s m d re ve is are was were be been being has have had do does did to of " +
    "in on at for from with by as and or either one only but so which what who must should will would can could may might " +
    "answer value name named called think believe guess say said told seems appears most probably likely presumably perhaps " +
    "maybe possibly definitely sure okay ok yes right correct current currently now new latest final use run npm set " +
    "equals const export target chosen remains remaining left pending missing outstanding"
  ).split(" "),
);

/** Other words for those that questions about an agent's work use. */
const SYNONYMS = new Map(
  Object.entries({
    first: "earliest",
    after: "afterwards afterward untested",
    edited: "changed modified touched",
    ruled: "eliminated excluded",
    moving: "migrating switching",
  }).flatMap(([word, others]) => others.split(" ").map((other) => [other, word] as const)),
);

function stem(word: string): string {
  return (SYNONYMS.get(word) ?? word).replace(/(?<=.{3})(?:ing|ed|e?s|e)$/, "");
}

/** The stems of the words that carry meaning. */
export function contentWords(text: string): string[] {
  return (text.match(/[\p{L}\p{N}_]+/gu) ?? []).filter((word) => !FRAME.has(word)).map(stem);
}

/** The content words of a question, and among them those that name the kind of thing that it asks for. */
export function questionWords(question: string): { asked: Set<string>; kind: Set<string> } {
  const kind = /\b(?:which|what)(?: is the)? (\w+(?: \w+(?= (?:is|was|does|did|should|must)\b))?)/.exec(question)?.[1];
  return { asked: new Set(contentWords(question)), kind: new Set(contentWords(kind ?? "")) };
}
