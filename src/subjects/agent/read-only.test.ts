import { expect, onTestFinished, test } from "vitest";
import { pathOutside, readOnlySpecs } from "./read-only.js";
import { openScratch } from "./scratch.js";
import { agentCompactor } from "./subject.js";

const naming = (readOnlyTools) => () => agentCompactor("agent.sh", { readOnlyTools });

test("a tool that is a shell or writes is refused by its name, or by its arguments", () => {
  for (const name of ["Bash", "PowerShell", "exec_command", "execute", "mcp__box__run_code", "Agent", "write_stdin"])
    expect(naming([name]), name).toThrow("runs commands or code");
  for (const name of ["Write", "MultiEdit", "apply_patch", "deleteFile", "todowrite"])
    expect(naming(["Read", name]), name).toThrow(`names ${name}, but its name says that it writes`);
  expect(naming(["Read", "Grep", "glob", "ls", "read_file", "search_history", "dispatch_log"])).not.toThrow();
  expect(naming("Read")).toThrow("must be a list");
  const offering = (field) => () =>
    readOnlySpecs(["look"], [{ name: "look", parameters: { properties: { [field]: {} } } }]);
  expect(offering("command")).toThrow("its argument `command`");
  expect(offering("new_string")).toThrow("writes");
  expect(offering("file_path")()).toHaveLength(1);
});

test("a path must stay in the conversation's folders, and a search may be for any text", () => {
  const scratch = openScratch();
  onTestFinished(scratch.remove);
  const outside = (input, { tool = "Read", rooted = false } = {}) => pathOutside(tool, input, scratch, rooted);
  for (const path of ["../x", "/scratch/work/../../x", scratch.workspace, "/", "/*/x"])
    expect(outside({ files: [{ file_path: path }] })).toBe(path);
  for (const path of ["past.md", "/scratch/home/.agent/log", "/conversation_history/a.md", "a..b.txt"])
    expect(outside({ path })).toBeUndefined();
  expect(outside({ pattern: "../x" }, { tool: "Grep" })).toBeUndefined();
  expect(outside({ pattern: "../*" }, { tool: "Glob" })).toBe("../*");
  expect(outside({ path: "/" }, { rooted: true })).toBeUndefined();
});
