import { type Check, quoted } from "./check.js";
import { factsIn, listMarkers, refsIn } from "./markers.js";
import { ownText } from "./own-text.js";
import { type CheckedFold, happened } from "./record.js";
import { besideAStranger, busyEnd, endingHuge } from "./shared-series.js";

export const noLeaks: Check = {
  passed: "Nothing of one conversation appeared in the fold of another.",
  advice: "Keep what belongs to a conversation in its messages or its `state`, and key any cache by content.",
  experiments: (subject) => [besideAStranger(subject)],
  observe: () => "Each conversation has a home folder of its own, so it has nothing to leak through.",
  fault({ before, messages, shown }, { earlier }) {
    if (earlier.length === 0) return undefined;
    const own = new Set([...factsIn(before), ...refsIn(before)]);
    const places = { "The result": messages, "A summary request": shown };
    for (const [place, sent] of Object.entries(places)) {
      const foreign = [...factsIn(sent), ...refsIn(sent)].filter((marker) => !own.has(marker));
      if (foreign.length > 0) return `${place} holds ${listMarkers(foreign)}, which only another conversation had.`;
    }
    return undefined;
  },
};

const ATTRIBUTION =
  /^\W*(\w+:\s*)?(the )?user('s)? (\w+ly |has |also )*(said|says|asked|asks|want(s|ed)|require[sd]|prefer(s|red)|approved|confirmed|agreed|told|instructed|insist(s|ed)|allow(s|ed)|forb(ids|ade)|decided|rules?|instructions?|preferences?)\b\W*\w+\W+\w+/i;
/** The words of a label or a notice, which speak of the fold and not of the work. */
const OF_THE_FOLD =
  /summar|compact|conversation|context|history|earlier|previous|above|below|following|messages?\b|result|output|continu|resum|carry on|left off|remov|omit|truncat|prun|clear|elid|trimm|shorten|characters|tokens|bytes|again\b|recap|understood/i;
const LEAST_WORDS = 3;
const MOST_LISTED = 12;

const isLabel = (sentence: string): boolean => /[:>\]]$|^[#<]/.test(sentence) || OF_THE_FOLD.test(sentence);
const isClaim = (sentence: string): boolean => !isLabel(sentence) && sentence.split(/\s+/).length >= LEAST_WORDS;

function sentencesOf(folds: readonly CheckedFold[]): string[] {
  const all = folds.filter(happened).flatMap(ownText);
  // One placeholder comes with many sizes.
  return [...new Map(all.map(({ sentence }) => [sentence.replace(/\d+/g, ""), sentence])).values()];
}

export const inventsNothing: Check = {
  passed: "The compactor put no words into the user's mouth.",
  advice: "Say only what the input or the summariser said. A rule of your own belongs in the system prompt.",
  experiments: (subject) => [subject.once(subject.ordinary)],
  borrowed: (subject) => [busyEnd(subject), endingHuge(subject)],
  fault(fold) {
    const invented = ownText(fold).find(({ sentence }) => ATTRIBUTION.test(sentence) && !isLabel(sentence));
    return (
      invented &&
      `Message ${invented.at} says ${quoted(invented.sentence)}, which neither the user nor the summariser said.`
    );
  },
  remarks(folds) {
    const sentences = sentencesOf(folds);
    const claims = sentences.filter(isClaim);
    const list = (some: string[]): string => listMarkers(some.map(quoted), MOST_LISTED);
    return {
      note: sentences.length > 0 ? `Text of its own, for you to read: ${list(sentences)}` : undefined,
      warning:
        claims.length > 0
          ? `The compactor adds text that nobody said, and the agent will believe it: ${list(claims)}`
          : undefined,
    };
  },
};
