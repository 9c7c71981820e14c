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
};

export function overLimit(what: string, bytes: number): string {
  return `${what} is over the limit of ${bytes / MIB} MiB`;
}

function count(text: string, character: string, most: number): number {
  let found = 0;
  for (let at = text.indexOf(character); at !== -1 && found <= most; at = text.indexOf(character, at + 1)) found++;
  return found;
}

/** Checked on the text, since parsing deep JSON is what takes the memory. */
export function nestsTooDeep(json: string): boolean {
  const most = LIMITS.nesting;
  if (json.length <= most || count(json, "{", most) + count(json, "[", most) <= most) return false;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length && depth <= most; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth++;
    else if (character === "}" || character === "]") depth--;
  }
  return depth > most;
}
