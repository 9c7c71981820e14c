import { secretsIn } from "./find.js";

const MASK = "[secret]";
/** A report cuts long values short, and splits them at slashes and dashes, so a run of this length counts too. */
const RUN = 8;
/** "postgres" may be a password, and is an ordinary word everywhere else. */
const ORDINARY_WORD = /^[A-Z]?[a-z]{1,8}$|^[A-Z]{1,8}$|^\d{1,5}$/;
/** Tells a random piece of a secret from a word in it, such as "database" in "my-database-password". */
const RANDOM = /[a-z]\d|\d[a-z]|[A-Z]\d|\d[A-Z]|[a-z][A-Z].*[A-Z]|[A-Z]{2}[a-z]|\d{6}/;
/** These hold one of a fixed set of words, and a report that lost one could not be read back. */
const FIXED_FIELDS = new Set(["verdict", "evidence", "scenario", "status", "grade", "outcome", "cause", "kind"]);

/** Every secret in the logs that this process has read. A secret stays one in whatever output it turns up. */
const remembered = new Set<string>();

/** Notes the secrets of a text, so that they are masked even where they later stand alone, without their names. */
export function rememberSecretsIn(text: string): void {
  for (const secret of secretsIn(text)) remembered.add(secret);
}

/** Copies lists and plain objects. `copies` keeps a part that is reached twice one part, and so ends a circle. */
function mapStrings<Value>(value: Value, change: (text: string) => string, copies = new Map<unknown, object>()): Value {
  if (typeof value === "string") return change(value) as Value;
  if (!Array.isArray(value) && (!value || Object.getPrototypeOf(value) !== Object.prototype)) return value;
  if (copies.has(value)) return copies.get(value) as Value;
  const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
  copies.set(value, copy);
  for (const key of Object.keys(copy)) if (!FIXED_FIELDS.has(key)) copy[key] = mapStrings(copy[key], change, copies);
  return copy as Value;
}

/** What gives a secret away: the whole of it, each run that looks random, and each such piece that is shorter. */
function signsOf(secret: string): string[] {
  if (ORDINARY_WORD.test(secret)) return [];
  const runs = Array.from({ length: secret.length - RUN + 1 }, (_, start) => secret.slice(start, start + RUN));
  const pieces = secret.split(/[^\w]+/).filter(({ length }) => length >= RUN - 2);
  return [secret, ...[...runs, ...pieces].filter((part) => RANDOM.test(part))];
}

function maskerOf(secrets: readonly string[]): (text: string) => string {
  const signs = new Set(secrets.flatMap(signsOf));
  const others = [...signs].filter(({ length }) => length !== RUN);
  const words = secrets.filter((secret) => ORDINARY_WORD.test(secret));
  return (text) => {
    const hidden = new Uint8Array(text.length);
    const hide = (sign: string): void => {
      for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) hidden.fill(1, at, at + sign.length);
    };
    for (let at = 0; at + RUN <= text.length; at++)
      if (signs.has(text.slice(at, at + RUN))) hidden.fill(1, at, at + RUN);
    others.forEach(hide);
    if (words.some((word) => text.includes(word))) secretsIn(text).forEach(hide);
    if (!hidden.includes(1)) return text;
    // The rest of a word goes too, since it may be the rest of the secret.
    return text
      .replace(/\w+|[^\w]/g, (part, at: number) => (hidden.subarray(at, at + part.length).includes(1) ? "\0" : part))
      .replace(/\0+/g, MASK);
  };
}

/** A copy of a text or a JSON value, with "[secret]" in place of each secret that it shows or that was remembered. */
export function withoutSecrets<Value>(value: Value): Value {
  const texts = new Set<string>();
  mapStrings(value, (text) => {
    texts.add(text);
    return text;
  });
  const secrets = [...new Set([...remembered, ...secretsIn([...texts].join("\n"))])];
  if (secrets.length === 0) return value;
  const mask = maskerOf(secrets);
  const masked = new Map([...texts].map((text) => [text, mask(text)]));
  return mapStrings(value, (text) => masked.get(text) ?? text);
}
