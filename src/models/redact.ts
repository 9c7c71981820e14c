/** Shorter keys, such as a local server's stand-in, would match ordinary text. */
const SHORTEST_KEY = 8;
const IDENTIFIERS = /\b(?:sk-[\w*.-]{8,}|(?:org|proj|user|acct|wrkspc)[-_][A-Za-z0-9]{12,})/g;
const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g;
const ACCOUNT_FIELDS = /("(?:user|organization|account|workspace|project)(?:_id)?"\s*:\s*)"[^"]*"/g;

export function redactKey(text: string, apiKey: string): string {
  return apiKey.length >= SHORTEST_KEY ? text.replaceAll(apiKey, "[key]") : text;
}

/** Providers' errors quote keys, whole or in part, and name the account. Anthropic names it by a UUID. */
export function redactError(text: string): string {
  return text.replace(IDENTIFIERS, "[redacted]").replace(UUID, "[redacted]").replace(ACCOUNT_FIELDS, '$1"[redacted]"');
}
