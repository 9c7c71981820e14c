import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolRound, user } from "../conversation/message.js";
import { whyInvalid } from "../conversation/tool-pairs.js";
import { Transcript } from "../conversation/transcript.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { scratchFolder } from "../scratch.testkit.js";
import { runAgent } from "./loop.js";
import { readFileTool } from "./read-file.js";
import { runToolCall } from "./tool.js";

function workspace() {
  const outer = scratchFolder();
  const inner = join(outer, "work");
  mkdirSync(inner);
  writeFileSync(join(outer, "secret.txt"), "secret");
  writeFileSync(join(inner, "..notes.txt"), "notes");
  symlinkSync(join(outer, "secret.txt"), join(inner, "link.txt"));
  symlinkSync(outer, join(inner, "up"));
  const read = (input) =>
    runToolCall({ type: "tool-call", id: "c", name: "read_file", arguments: JSON.stringify(input) }, [
      readFileTool(inner),
    ]);
  return { outer, inner, read };
}

test("read_file reads inside its workspace and nowhere else", async () => {
  const { outer, read } = workspace();
  expect(await read({ path: "..notes.txt" })).toMatchObject({ content: "notes" });
  for (const path of ["../secret.txt", "link.txt", "up/secret.txt", join(outer, "secret.txt"), "../missing.txt"]) {
    expect(await read({ path })).toMatchObject({ isError: true, content: `${path} is outside the workspace.` });
  }
});

test("a missing file or a wrong argument is a failed result that holds no temporary path", async () => {
  const { read } = workspace();
  expect(await read({ path: "nope.txt" })).toMatchObject({
    isError: true,
    content: "nope.txt is not a file in the workspace.",
  });
  expect(await read({ file: 3 })).toMatchObject({ isError: true, content: expect.stringContaining("path") });
});

test("the loop stops at its step limit, with every call answered", async () => {
  let calls = 0;
  const model = scriptedModel(() => ({
    message: toolRound({ id: `c${++calls}`, name: "nothing", input: {} }, { content: "" })[0],
  }));
  const transcript = new Transcript([user("go")]);
  const replies = await runAgent(transcript, {
    model,
    tools: [readFileTool(workspace().inner)],
    options: {},
    maxOutputTokens: 10,
    maxSteps: 3,
  });
  expect(replies).toHaveLength(3);
  expect(whyInvalid(transcript.context)).toBeUndefined();
  expect(transcript.context.at(-1).content).toBe("There is no tool nothing. Tools: read_file.");
});
