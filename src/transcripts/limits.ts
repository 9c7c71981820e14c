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
