import { join } from "node:path";
import type { Json, JsonObject, ToolSpec } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import { sampleOf } from "../../simulator/sample.js";
import { fieldsOf, objectIn } from "../../wire/body.js";

const PATH_SLOT = "{{path}}";
const SHELL = { name: /bash|shell|exec|command|terminal|^(sh|run|cmd)$/i, field: /^(command|cmd|script)(_?line)?$/i };
const FILE = { name: /(^|[^a-z])(read|view|cat|open|get_?file)/i, field: /path|^(target_?)?file(_?name)?$/i };
const WRITES = /write|edit|patch|delete|create/i;

/** The tool that the user named, with its arguments if they gave those too. */
export interface NamedTool {
  name: string;
  template?: string;
}

/** How an agent is made to read a file of its workspace. */
export interface Reader {
  name: string;
  /** `path` needs no quoting. With `failed`, a shell's command ends in failure. */
  argumentsFor(path: string, failed?: boolean): string;
}

/** Reads `NAME` or `NAME=JSON`. */
export function parseNamedTool(text: string): NamedTool {
  const [name = "", template] = text.split(/=(.*)/s);
  if (name && (template === undefined || (objectIn(template) && template.includes(PATH_SLOT))))
    return { name, template };
  throw new InputError(`Give the tool as NAME, or with its arguments as JSON: 'fetch={"file": "${PATH_SLOT}"}'.`);
}

/** Null where a strict schema allows it, since a made-up folder or line limit would spoil the read. */
function otherArguments({ parameters }: ToolSpec): JsonObject {
  const properties = fieldsOf(parameters.properties);
  const entries = Object.entries(fieldsOf(sampleOf(parameters))).map(([field, value]): [string, Json] => {
    const { type, anyOf } = fieldsOf(properties[field]);
    const nullable = [type, ...[anyOf].flat().map((branch) => fieldsOf(branch).type)].flat().includes("null");
    return [field, nullable ? null : /dir|cwd/i.test(field) ? "." : value];
  });
  return Object.fromEntries(entries);
}

function fieldOf({ parameters }: ToolSpec, pattern: RegExp): [string, JsonObject] | undefined {
  const found = Object.entries(fieldsOf(parameters.properties)).find(([field]) => pattern.test(field));
  return found && [found[0], fieldsOf(found[1])];
}

function readerOf(tool: ToolSpec, field: string, value: (path: string, failed?: boolean) => Json): Reader {
  const others = otherArguments(tool);
  return { name: tool.name, argumentsFor: (...read) => JSON.stringify({ ...others, [field]: value(...read) }) };
}

function asShell(tool: ToolSpec): Reader | undefined {
  const [field, schema] = fieldOf(tool, SHELL.field) ?? [];
  // A fixed set of commands, as an editor tool has, is no shell.
  if (!field || schema?.enum) return undefined;
  return readerOf(tool, field, (path, failed) =>
    schema?.type === "array" ? ["cat", path] : `cat ${path}${failed ? " && false" : ""}`,
  );
}

function asFileReader(tool: ToolSpec, workspace: string, pattern: RegExp = FILE.field): Reader | undefined {
  const [field, schema] = fieldOf(tool, pattern) ?? [];
  if (!field) return undefined;
  const absolute =
    /absolute/i.test(`${field} ${schema?.description}`) && !/relative or|or relative/i.test(`${schema?.description}`);
  return readerOf(tool, field, (path) => {
    const place = absolute ? join(workspace, path) : path;
    return schema?.type === "array" ? [place] : place;
  });
}

/** A shell comes first, because file readers number, page and shorten their lines. */
export function findReader(tools: readonly ToolSpec[], workspace: string, named?: NamedTool): Reader | undefined {
  if (named) {
    const { name, template } = named;
    const tool = tools.find((offered) => offered.name === name);
    if (!tool) return undefined;
    if (template) return { name, argumentsFor: (path) => template.replaceAll(PATH_SLOT, path) };
    return asShell(tool) ?? asFileReader(tool, workspace) ?? asFileReader(tool, workspace, /./);
  }
  const called = (pattern: RegExp): ToolSpec[] => tools.filter(({ name }) => pattern.test(name) && !WRITES.test(name));
  const readers = [
    ...called(SHELL.name).map(asShell),
    ...called(FILE.name).map((tool) => asFileReader(tool, workspace)),
  ];
  return readers.find(Boolean);
}
