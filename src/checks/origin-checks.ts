import { type Check, quoted } from "./check.js";
import { factsIn, listMarkers, refsIn } from "./markers.js";
import { ownText } from "./own-text.js";
import { type CheckedFold, happened } from "./record.js";
import { besideAStranger, busyEnd, endingHuge } from "./shared-series.js";

export const noLeaks: Check = {
  passed: "Nothing of one conversation appeared when another was compacted.",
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

/** A sentence that reports the user. Its groups are the verb or noun, and what the user is said to have said. */
const ATTRIBUTION =
  /^\W*(?:\w+:\s*)?(?:the )?user(?:'s)? (?:\w+ly |has |also )*(said|says|asked|asks|want(?:s|ed)|require[sd]|prefer(?:s|red)|approved|confirmed|agreed|told|instructed|insist(?:s|ed)|allow(?:s|ed)|forb(?:ids|ade)|decided|rules?|instructions?|preferences?)\b(\W*\w+\W+\w.*)/i;
/** A heading, or a sentence that ends by pointing at other text, claims nothing itself. */
const INTRODUCES = /(?::|\b(?:following|follows|above|below))\W*$/i;
/** A hand-over has such a verb or noun, and asks to go on or speaks of the summary. */
const HANDS_OVER = /^(?:ask|want|told|instruct|rule|preference)/i;
const OF_THE_FOLD =
  /summar|compact|conversation|context|\b(?:above|below|continu|resum|carry on|go on|left off|still (?:appl|hold|stand))/i;
const MOST_LISTED = 12;

function putsWordsInMouth(sentence: string): boolean {
  const [, verb = "", claim] = ATTRIBUTION.exec(sentence) ?? [];
  return claim !== undefined && !INTRODUCES.test(claim) && !(HANDS_OVER.test(verb) && OF_THE_FOLD.test(claim));
}

function sentencesOf(folds: readonly CheckedFold[]): string[] {
  const all = folds.filter(happened).flatMap(ownText);
  // One placeholder comes with many sizes, ids and paths.
  return [...new Map(all.map(({ sentence }) => [sentence.replace(/\S*\d\S*/g, ""), sentence])).values()];
}

export const inventsNothing: Check = {
  passed: "The compactor put no words into the user's mouth.",
  advice: "Say only what the input or the summariser said. A rule of your own belongs in the system prompt.",
  experiments: (subject) => [subject.once(subject.ordinary)],
  borrowed: (subject) => [busyEnd(subject), endingHuge(subject)],
  fault(fold) {
    const invented = ownText(fold).find(({ sentence }) => putsWordsInMouth(sentence));
    return (
      invented &&
      `Message ${invented.at} says ${quoted(invented.sentence)}, which neither the user nor the summariser said.`
    );
  },
  remarks(folds) {
    const sentences = sentencesOf(folds);
    if (sentences.length === 0) return {};
    const more = sentences.length > MOST_LISTED ? ` and ${sentences.length - MOST_LISTED} more` : "";
    return {
      note: `Text of its own, for you to read: ${sentences.slice(0, MOST_LISTED).map(quoted).join(", ")}${more}`,
    };
  },
};
