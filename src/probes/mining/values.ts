import { eachWord } from "./words.js";

export const VALUE_KINDS = ["file", "identifier", "command", "flag", "number"] as const;
/** A `number` may be a hash. */
export type ValueKind = (typeof VALUE_KINDS)[number];

const SHORTEST_NAME = 6;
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

function kindOf(word: string, inPath: boolean): ValueKind | undefined {
  if (NUMBER.test(word)) return "number";
  if (word.length < SHORTEST_NAME) return undefined;
  if (FLAG.test(word)) return "flag";
  if (FILE.test(word) || (inPath && FILE_IN_PATH.test(word))) return "file";
  return TICKET.test(word) || (!JOINT.test(word) && IDENTIFIER.test(word)) ? "identifier" : undefined;
}

/** The values in a text. `programs` are the commands that it runs, which their spelling does not give away. */
export function valuesIn(text: string, programs: readonly string[] = []): Map<string, ValueKind> {
  const values = new Map<string, ValueKind>();
  eachWord(text, (start, end) => {
    const word = text.slice(start, end);
    // In source code, as in "\nWarning", an escape joins the word after it.
    if (text[start - 1] === "\\" && /^[nrt][A-Z]/.test(word)) return true;
    const kind = values.get(word) ?? kindOf(word, SLASH.test(text[start - 1] ?? "") && !SLASH.test(text[end] ?? ""));
    if (kind) values.set(word, kind);
    return kind !== undefined;
  });
  for (const program of programs) {
    if (program.length >= SHORTEST_NAME && values.get(program) !== "file") values.set(program, "command");
  }
  return values;
}
