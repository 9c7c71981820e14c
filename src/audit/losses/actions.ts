import { isObject, type Json, type JsonObject } from "../../conversation/message.js";
import { commandLine, type MinedCall, scriptOf } from "../../probes/mining/calls.js";
import type { Item } from "../../probes/mining/items.js";
import { stringsOf, trafficText } from "../../probes/mining/text.js";

/** What a tool call does. Its arguments show that, since agents and plug-ins name their tools as they like. */
export interface Action {
  /** The file, search or command that it is about. */
  target: string;
  /** The file that it reads, if it does nothing else. */
  reads: string | undefined;
  /** The files that it changes. */
  edits: string[];
  /** The text that it replaces and writes, and empty if it changes nothing. */
  change: string;
  script: string;
}

const LONGEST_TARGET = 2000;
const PATH_FIELD = /^(?:(?:absolute_|notebook_|relative_|target_)?(?:file_?)?path|(?:target_)?file(?:_?name)?)$/i;
const CHANGE_FIELD =
  /^(?:(?:old|new)_?(?:string|str|text|source)|edits|contents?|file_text|patch|diff|replace(?:ment)?|code_edit)$/i;
const PATCHED_FILE = /^\*\*\* (?:Update|Add|Delete) File: (.+)$/gm;
/** How agents that do not flag a failed command report its status. */
const FAILED_STATUS = /^(?:Process exited with code|Exit code:?) [1-9]|"exit_code": ?[1-9]/m;
const STATUS_CHARS = 400;

function fieldsMatching(fields: JsonObject, pattern: RegExp): Json[] {
  return Object.entries(fields).flatMap(([name, value]) => (pattern.test(name) ? [value] : []));
}

function describe({ name, input }: MinedCall): Action {
  const fields = isObject(input) ? input : {};
  const path = stringsOf(fieldsMatching(fields, PATH_FIELD)[0]);
  const text = stringsOf(input);
  const patched = text.includes("*** Begin Patch")
    ? Array.from(text.matchAll(PATCHED_FILE), ([, file = ""]) => file)
    : [];
  const changes = path ? fieldsMatching(fields, CHANGE_FIELD) : [];
  const edits = changes.length > 0 ? [path] : patched;
  const change = changes.length > 0 ? stringsOf(changes) : patched.length > 0 ? text : "";
  const pattern = stringsOf(fields.pattern ?? fields.query);
  const target = pattern ? `${name} ${pattern} ${path}`.trim() : path || commandLine(input) || `${name} ${text}`;
  const reads = path && !pattern && edits.length === 0 ? path : undefined;
  return { target: target.slice(0, LONGEST_TARGET), reads, edits, change, script: path ? "" : scriptOf(input) };
}

const described = new WeakMap<MinedCall, Action>();

export function actionOf(call: MinedCall): Action {
  const action = described.get(call) ?? describe(call);
  described.set(call, action);
  return action;
}

export function resultText({ entry }: Item): string {
  return entry.message ? trafficText(entry.message) : "";
}

export function hasFailed({ entry: { message } }: Item): boolean {
  if (message?.role !== "tool") return false;
  const { isError, content } = message;
  return (
    isError === true || FAILED_STATUS.test(`${content.slice(0, STATUS_CHARS)}\n${content.slice(-STATUS_CHARS / 4)}`)
  );
}
