export const VALUE_KINDS = ["file", "identifier", "command", "flag", "number"] as const;
/** A `number` may be a hash. */
export type ValueKind = (typeof VALUE_KINDS)[number];

const SHORTEST_NAME = 6;
/** A longer run is data, such as base64. The bound also keeps every pattern below to constant time. */
const LONGEST_WORD = 120;
/** Chinese and Japanese put no space around a name, so their letters end a word. */
const WORD = /[\w.\-\u00c0-\u052f]{4,}/g;
const WORD_EDGE = /^\.{2,}|^-(?!-)|[.-]+$/g;
const JOINT = /[.-]/;
const SLASH = /[/\\]/;

const FILE =
  /.\.(?:[cm]?[jt]sx?|json[cl]?|ya?ml|toml|mdx?|rst|txt|go|mod|sum|py|ipynb|rs|rb|java|kts?|scala|swift|c|h|cc|cpp|hpp|cs|php|exs?|lua|dart|zig|sh|ps1|sql|html?|s?css|vue|svelte|xml|csv|lock|ini|cfg|conf|proto|tf|gradle|png|jpe?g|svg|pdf)$/;
/** Such an ending is as often a property, as in `console.log`, so it takes a path to make it a file. */
const FILE_IN_PATH = /\.[a-z][a-z\d]*$|^[A-Z][a-z]+file$/;
const FLAG = /^--[a-z][\w-]*$/i;
const NUMBER = /^(?=.*\d)(?:[\da-f]+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|v?\d+(?:\.\d+){2,})$/;
const TICKET = /^[A-Z]{2,}-\d{2,}$/;
const IDENTIFIER = /^(?!\d).*(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_+[A-Za-z\d])/;

/** Calls `visit` with each word and where it starts. If that returns false, it gets the word's parts too. */
function eachWord(text: string, visit: (word: string, at: number) => boolean): void {
  for (const { 0: run, index } of text.matchAll(WORD)) {
    if (run.length > LONGEST_WORD) continue;
    if (!JOINT.test(run)) {
      visit(run, index);
      continue;
    }
    const word = run.replace(WORD_EDGE, "");
    let at = index + run.indexOf(word);
    if (visit(word, at) || !JOINT.test(word)) continue;
    for (const part of word.split(JOINT)) {
      visit(part, at);
      at += part.length + 1;
    }
  }
}

function kindOf(word: string, inPath: boolean): ValueKind | undefined {
  if (word.length >= 4 && NUMBER.test(word)) return "number";
  if (word.length < SHORTEST_NAME) return undefined;
  if (FLAG.test(word)) return "flag";
  if (FILE.test(word) || (inPath && FILE_IN_PATH.test(word))) return "file";
  return TICKET.test(word) || (!JOINT.test(word) && IDENTIFIER.test(word)) ? "identifier" : undefined;
}

/** The values in a text. `programs` are the commands that it runs, which their spelling does not give away. */
export function valuesIn(text: string, programs: readonly string[] = []): Map<string, ValueKind> {
  const values = new Map<string, ValueKind>();
  eachWord(text, (word, at) => {
    const kind =
      values.get(word) ?? kindOf(word, SLASH.test(text[at - 1] ?? "") && !SLASH.test(text[at + word.length] ?? ""));
    if (kind) values.set(word, kind);
    return kind !== undefined;
  });
  for (const program of programs) {
    if (program.length >= SHORTEST_NAME && values.get(program) !== "file") values.set(program, "command");
  }
  return values;
}

/** Those of `sought` that stand in the text as whole words. A listing's line numbers do not count. */
export function valuesFound(text: string, sought: { has(value: string): boolean }): Set<string> {
  const found = new Set<string>();
  eachWord(text, (word, at) => {
    if (sought.has(word) && !(/[→\t]/.test(text[at + word.length] ?? "") && /^\d+$/.test(word))) found.add(word);
    return false;
  });
  return found;
}
