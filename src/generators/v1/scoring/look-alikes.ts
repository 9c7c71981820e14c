import { contentWords } from "../../../probes/content-words.js";
import { ACCEPTED, pattern, questionWords, REJECTED, VALUE } from "./clauses.js";

const shapeOf = (word: string): string => word.replace(/\p{L}/gu, "a").replace(/\d/g, "9");

/** Marks what resembles the accepted value, and takes each value's folder and extension into its mark. */
export function markLookAlikes(text: string, question: string, values: readonly string[]): string {
  const { asked } = questionWords(question);
  const extension = new RegExp(`${ACCEPTED}(\\.[a-z]{1,4})\\b`).exec(text)?.[1];
  const shapes = values.filter((value) => /\d/.test(value)).map(shapeOf);
  const endings = [extension, ...values.map((value) => /\.[a-z]{1,4}$/.exec(value)?.[0])];
  const resembles = (word: string): boolean =>
    shapes.includes(shapeOf(word)) || endings.some((ending) => ending && word.endsWith(ending));
  // A word that stands alone beside the value in a list is another guess.
  const isLoneName = (word: string): boolean =>
    !/(?:ed|ly|ing)$/.test(word) &&
    values.some((value) => /\d/.test(value) === /\d/.test(word)) &&
    contentWords(word).some((stem) => !asked.has(stem));
  const separator = "(?:,| ¶|;|,? and| /) (?:maybe |perhaps |possibly )?(?:npm run |--)?";
  const beside = `(?<=${ACCEPTED}${separator})[\\w-]+(?=$|[,.;)]| ¶| and | or )|(?<=^|[,:;¶] |npm run |--)[\\w-]+(?=${separator}${ACCEPTED}(?:$|[,.;)]| ¶| and ))`;
  return text
    .replace(pattern(`(?<![\\w./-])(?:[\\w.-]+/)*[#"'-]*(${VALUE})(?:\\.[a-z]{1,4}\\b)?["']?`), "$1")
    .replace(/\w(?:[\w./-]*\w)?/g, (word) => (resembles(word) && !question.includes(word) ? REJECTED : word))
    .replace(pattern(beside), (word) => (isLoneName(word) ? REJECTED : word));
}
