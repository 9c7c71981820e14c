import { rules } from "@secretlint/secretlint-rule-preset-recommend";

/** The part of secretlint's rule interface that is used here. Its own runner is asynchronous, and profiles each call. */
interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file(source: { content: string; filePath: string; ext: string }): void };
}

/** The first obeys comments such as "secretlint-disable". The others report whole URLs, of which only the password is secret. */
const LEFT_OUT = /filter-comments|basicauth|connection-string/;
/** A key that carries its issuer's prefix is a word at least this long. The rules are too slow for all of a log. */
const LONG_WORD = /(?<![\w+/.:-])[\w+/.:-]{20,}=*/g;
const KEY_BLOCK = /-----BEGIN[ A-Z]{1,30}-----.{1,10000}?-----END[ A-Z]{1,30}-----/gs;
/** Two formats that the rules lack: a JSON Web Token, and the keys of Google and Stripe. */
const OTHER_FORMATS = /\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}|\bAIza[\w-]{35}|\b[rs]k_(?:live|test)_\w{16,}/g;

let found: string[] = [];
const context = {
  // A rule hands what it matched to its translator. The range that it reports is sometimes that of the name.
  createTranslator: () => (_id: string, fields: Record<string, string>) =>
    fields.KEY ?? fields.TOKEN ?? fields.ID ?? fields.URL,
  report: ({ message }: { message: string | undefined }) => message && found.push(message),
};
const scanners = (rules as Rule[])
  .filter(({ meta }) => !LEFT_OUT.test(meta.id))
  .map((rule) => rule.create(context, { enableIDScanRule: true }));

/** Keys whose shape gives them away, by secretlint's recommended rules. */
export function keysIn(text: string): string[] {
  const content = [...new Set(text.match(LONG_WORD)), ...(text.match(KEY_BLOCK) ?? [])].join("\n");
  found = content.match(OTHER_FORMATS) ?? [];
  for (const scanner of scanners) scanner.file({ content, filePath: "", ext: "" });
  return found;
}
