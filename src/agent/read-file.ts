import { readFile, realpath } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { z } from "zod";
import { defineTool, type Tool } from "./tool.js";
import { withWorkspaceAs } from "./workspace.js";

export interface ReadToolOptions {
  name?: string;
  description?: string;
  schema?: z.ZodObject;
  /** The argument that holds the file's path. Default `path`. */
  pathArgument?: string;
}

function isInside(root: string, path: string): boolean {
  const route = relative(root, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** Its errors never hold the workspace's own path, which is temporary and must stay out of fixtures. */
async function readInside(workspace: string, given: string): Promise<string> {
  const root = await realpath(workspace);
  const path = withWorkspaceAs(given, ".");
  const outside = new Error(`${path} is outside the workspace.`);
  const unreadable = (): never => {
    throw new Error(`${path} is not a file in the workspace.`);
  };
  if (!isInside(root, resolve(root, path))) throw outside;
  const target = await realpath(resolve(root, path)).catch(unreadable);
  if (!isInside(root, target)) throw outside;
  return readFile(target, "utf8").catch(unreadable);
}

/** A tool that reads files under `workspace`, and cannot leave it by `..` or by a link. */
export function readFileTool(workspace: string, options: ReadToolOptions = {}): Tool {
  const { name = "read_file", description = "Read a file.", pathArgument = "path" } = options;
  const schema = options.schema ?? z.object({ [pathArgument]: z.string() });
  return defineTool({ name, description, schema, run: (input) => readInside(workspace, String(input[pathArgument])) });
}
