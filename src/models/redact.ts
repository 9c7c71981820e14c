/** Shorter values, such as a local server's stand-in key, would match ordinary text. */
const SHORTEST_SECRET = 8;
/** A value this long is not in a model's reply by chance. */
const UNMISTAKABLE = 20;
const CREDENTIAL = /auth|key|token|secret|cookie|password|credential|signature|^sig$/i;
const PUBLIC = /^(anthropic-(version|beta)|api-version|content-type|connection)$/;
const IDENTIFIERS = /\b(?:sk-[\w*.-]{8,}|(?:org|proj|user|acct|wrkspc)[-_][A-Za-z0-9]{12,})/g;
const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g;
const ACCOUNT_FIELDS = /("(?:user|organization|account|workspace|project)(?:_id)?"\s*:\s*)"[^"]*"/g;

export function namesCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

export interface Redactor {
  /** Leaves a short value that is no credential, such as a team's name, which a summary may well hold. */
  reply(text: string): string;
  error(text: string): string;
}

export function redactKey(text: string, key: string): string {
  return key.length >= SHORTEST_SECRET ? text.replaceAll(key, "[key]") : text;
}

/** Providers' errors quote keys, whole or in part, and name the account. Anthropic names it by a UUID. */
export function redactError(text: string): string {
  return text.replace(IDENTIFIERS, "[redacted]").replace(UUID, "[redacted]").replace(ACCOUNT_FIELDS, '$1"[redacted]"');
}

/** Removes the values of the headers and query parameters that a server was sent from what it says. */
export function redactorOf(sent: readonly (readonly [name: string, value: string])[]): Redactor {
  const values = sent
    .filter(([name]) => !PUBLIC.test(name))
    .flatMap(([name, whole]) => {
      const value = whole.replace(/^(Bearer|Basic) +/i, "");
      const sure = namesCredential(name) || value.length >= UNMISTAKABLE;
      const spellings = new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)]);
      return [...spellings].map((text) => ({ text, sure }));
    })
    .sort((a, b) => b.text.length - a.text.length);
  const all = values.map(({ text }) => text);
  const sure = values.filter((value) => value.sure).map(({ text }) => text);
  return { reply: (text) => sure.reduce(redactKey, text), error: (text) => redactError(all.reduce(redactKey, text)) };
}
