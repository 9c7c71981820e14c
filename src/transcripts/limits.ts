const MIB = 2 ** 20;

/** Input past any of these is refused. docs/transcripts.md lists them. */
export const LIMITS = {
  fileBytes: 2048 * MIB,
  /** A file whose text is kept, as the conversation under test. */
  conversationBytes: 256 * MIB,
  /** One line, or a file that is a single JSON document. */
  valueBytes: 64 * MIB,
  lines: 2_000_000,
  nesting: 500,
  /** Lists and objects in one line or document. */
  containers: 1_000_000,
};

export function overLimit(what: string, bytes: number): string {
  return `${what} is over the limit of ${bytes / MIB} MiB`;
}

function count(text: string, character: string, most: number): number {
  let found = 0;
  for (let at = text.indexOf(character); at !== -1 && found <= most; at = text.indexOf(character, at + 1)) found++;
  return found;
}

/** Which limit on its shape a JSON text is past, if any. Parsing it first is what would take the memory. */
export function shapeProblem(json: string): string | undefined {
  const { nesting, containers } = LIMITS;
  if (json.length <= nesting || count(json, "{", nesting) + count(json, "[", nesting) <= nesting) return undefined;
  let depth = 0;
  let opened = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "}" || character === "]") depth--;
    else if (character === "{" || character === "[") {
      if (++depth > nesting) return `is nested deeper than the limit of ${nesting}`;
      if (++opened > containers) return `is over the limit of ${containers} lists and objects`;
    }
  }
  return undefined;
}
