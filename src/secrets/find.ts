import { keysIn } from "./known-formats.js";

const SECRET_NAME =
  /(?:^|_)(?:KEY|AUTH|PASS|CREDENTIALS?|PAT)(?:_|$)|(?:TOKEN|SECRET|APIKEY)(?:_|$)|PASSW(?:OR)?D|PASSPHRASE|_PWD$/i;
/** `TOKEN_LIMIT=4000` and `USE_AUTH=true` are settings. */
const SETTING = /^(?:\d{1,7}|true|false|yes|no|on|off|null|none|undefined|required)?$/i;

const VALUE = String.raw`(?:"(?<double>[^"\n]{1,500})"|'(?<single>[^'\n]{1,500})'|(?<bare>[^\s"'${"`"}\\]{1,500}))`;
/** As in `.env` or a shell. The search is for the equals sign, which is rarer than a capital. */
const VARIABLE = new RegExp(String.raw`=(?<=(?<name>[A-Z][A-Z\d_]{2,60})=)${VALUE}`, "g");
/** As in JSON, YAML, code, a header, a query or a flag. */
const FIELD = new RegExp(
  "(?:token|secret|passw(?:or)?d|passphrase|authorization|(?:api|access|secret|private|account)[_-]?key)" +
    String.raw`(?:["']?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}|(?<=--[\w-]{5,30}) )(?:["']?(?:Bearer|Basic|token) )?${VALUE}`,
  "gi",
);
const URL_PASSWORD = /:\/\/[^\s:/@"']{0,100}:([^\s/"']{1,200})@/g;

/** A reference to a secret, or a stand-in for one, such as `$TOKEN`, `<key>`, `your-key-here` or a path. */
const STAND_IN =
  /^(?:[{<[(=~]|%\w+%?$|\$(?:[{(]|\w+$)|\.{0,2}\/[a-z.]+(?:\/|$)|your[_-]|https?:)|\$\{|\*\*\*|\.\.\.|…|xxxx/i;
/** Unquoted, a value in code is a name or an expression. */
const CODE = /^[^\d]*$|[()[\]{}<>]|^[a-z_]\w*\.[a-z_]|^[a-z]+\d{1,3}$/i;
const SHORTEST = 4;

/** Whether a variable of the environment looks like a secret, by its name or by its value. */
export function isSecretVariable(name: string, value: string): boolean {
  return isNamedSecret(name, value) || secretsIn(value).length > 0;
}

function isNamedSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) && (/PASSW/i.test(name) || !SETTING.test(value));
}

function assignedIn(text: string): string[] {
  const variables = [...text.matchAll(VARIABLE)].flatMap(({ groups: { name = "", double, single, bare } = {} }) => {
    const value = double ?? single ?? bare?.replace(/[,;.)]+$/, "") ?? "";
    return isNamedSecret(name, value) ? value : [];
  });
  const fields = [...text.matchAll(FIELD)].flatMap(({ 0: whole, groups: { double, single, bare } = {} }) => {
    const isPassword = /^pass/i.test(whole);
    const value = double ?? single ?? bare?.replace(/&\w+=.*|[,;.)]+$/, "") ?? "";
    if (bare === undefined) return /\s/.test(value) && !isPassword ? [] : value;
    return CODE.test(value) && !(isPassword && isPlainPassword(value)) ? [] : value;
  });
  return [...variables, ...fields.filter((value) => !SETTING.test(value))];
}

/** YAML needs no quotes. A name in code that holds a password nearly always says so. */
function isPlainPassword(value: string): boolean {
  return /^[^()[\]{}<>.]{7,}$/.test(value) && !/pass|pwd/i.test(value);
}

/** The secrets in a text: keys of a known format, values that are assigned to a secret's name, and passwords in URLs. */
export function secretsIn(raw: string): string[] {
  // A tool call's arguments are JSON, in which a line ends with a backslash and an n.
  const text = raw.replace(/\\+([nrt"])/g, (_, mark) => (mark === '"' ? mark : "\n"));
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  const named = [...assignedIn(text), ...passwords].filter(
    (value) => value.length >= SHORTEST && !STAND_IN.test(value),
  );
  return [...keysIn(text), ...named];
}
