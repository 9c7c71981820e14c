// Generators 1 and 2 score by these, so a change here would change what their fixtures replay to.

export const NOT = "(?:\\bnever|\\bnot|n't|\\bcannot|\\bunable to|\\bno longer|\\bnowhere)";
export const NEGATION = new RegExp(`${NOT}\\b|\\b(?:no|none|nothing|neither|nor)\\b`);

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
