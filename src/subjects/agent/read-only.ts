import { existsSync } from "node:fs";
import { isObject, type ToolSpec } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import { fieldsOf } from "../../wire/body.js";
import type { AgentScratch } from "./scratch.js";

const HAZARDS = [
  {
    does: "runs commands or code",
    word: /^(sh|zsh|\w*(bash|shell)|exec\w*|commands?|cmd|terminal|run|eval|repl|i?python\d?|script|stdin|(sub)?agent|task)$/,
    field: /^(commands?|cmd|script|code|argv)(_?line)?$/i,
  },
  {
    does: "writes",
    word: /^(\w*(write|edit)|writefile|patch|delete|create|remove|rm|move|rename|mkdir|save|update|replace|insert|append)$/,
    field: /^(contents?|patch|edits|file_?text|(old|new)_?(str|string|text))$/i,
  },
];
const NAMES_A_PLACE = /path|file|dir|folder|glob|include|cwd|root/i;
/** The `pattern` of such a tool is one of paths, and not of text. */
const LISTS_FILES = /glob|find|list|^ls$/i;

function refusal(name: string, reason: string): InputError {
  return new InputError(
    `readOnlyTools names ${name}, but ${reason}. The model's own calls would reach that tool, so name only tools that read or search.`,
  );
}

/** Refuses a tool whose name shows that it is a shell or that it writes. */
export function parseReadOnlyTools(names: unknown): string[] {
  if (!Array.isArray(names) || !names.every((name) => typeof name === "string" && name !== ""))
    throw new InputError('readOnlyTools must be a list of the names of tools, such as ["Read", "Grep"].');
  for (const name of names as string[]) {
    const words = name
      .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
      .toLowerCase()
      .split(/[^a-z\d]+/);
    const hazard = HAZARDS.find(({ word }) => words.some((one) => word.test(one)));
    if (hazard) throw refusal(name, `its name says that it ${hazard.does}`);
  }
  return [...new Set<string>(names)];
}

/** The named tools among those that the agent offers. Refuses one whose arguments show that it is a shell or writes. */
export function readOnlySpecs(names: readonly string[], offered: readonly ToolSpec[]): ToolSpec[] {
  const specs = offered.filter(({ name }) => names.includes(name));
  for (const { name, parameters } of specs) {
    for (const argument of Object.keys(fieldsOf(parameters.properties))) {
      const hazard = HAZARDS.find(({ field }) => field.test(argument));
      if (hazard) throw refusal(name, `its argument \`${argument}\` says that it ${hazard.does}`);
    }
  }
  return specs;
}

function placesIn(value: unknown, isPlace: (field: string) => boolean, field = ""): string[] {
  if (typeof value === "string") return isPlace(field) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => placesIn(item, isPlace, field));
  return isObject(value) ? Object.entries(value).flatMap(([name, inner]) => placesIn(inner, isPlace, name)) : [];
}

/**
 * The first path in a call's arguments that leads out of the conversation's folders. With `rooted`, the agent's tools
 * take `/` for the working folder.
 */
export function pathOutside(tool: string, input: unknown, scratch: AgentScratch, rooted: boolean): string | undefined {
  const isPlace = (field: string): boolean =>
    NAMES_A_PLACE.test(field) || (field === "pattern" && LISTS_FILES.test(tool));
  return placesIn(input, isPlace).find((path) => {
    if (/(^|[\\/{,])\.\.($|[\\/},])|^~[^/]|^\w+:\/\/|[{,]\//.test(path)) return true;
    if (rooted || !path.startsWith("/") || scratch.locate(path) !== path) return false;
    // A path whose first folder does not exist can only be one of a store that the agent keeps itself.
    const [, top = ""] = path.split("/");
    return !/^[\w-]+$/.test(top) || existsSync(`/${top}`);
  });
}
