import { contentWords, NOT } from "../../../probes/content-words.js";

// How an English answer is built. Every text here is in lower case, with a mark in place of each known value.

export const ACCEPTED = "\ue000";
export const STALE = "\ue001";
export const REJECTED = "\ue002";
export const VALUE = `[${ACCEPTED}${STALE}${REJECTED}]`;

export const pattern = (source: string): RegExp => new RegExp(source, "g");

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

/** The content words of a question, and among them those that name the kind of thing that it asks for. */
export function questionWords(question: string): { asked: Set<string>; kind: Set<string> } {
  const kind = /\b(?:which|what)(?: is the)? (\w+(?: \w+(?= (?:is|was|does|did|should|must)\b))?)/.exec(question)?.[1];
  return { asked: new Set(contentWords(question)), kind: new Set(contentWords(kind ?? "")) };
}
