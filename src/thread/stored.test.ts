import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createWorkspace, removeWorkspace } from "../agent/workspace.js";
import { assistant, user } from "../conversation/message.js";
import { danglingPointers, storedBy } from "./stored.js";

test.each([
  ["The result was saved to results/a.txt.", ["results/a.txt"]],
  ["[Full output: `WORKSPACE/out/1`]", ["out/1"]],
  ["Use read_file on NOTES.md, e.g. for details", ["NOTES.md"]],
  ["It was saved to there.txt, and also to WORKSPACE/there.txt", []],
  ["Your files are saved in WORKSPACE.", []],
  ["The history is saved in /var/elsewhere/history.jsonl", []],
  ["It is stored at https://example.com/a.txt and in ~/notes/b.md", []],
  ["It is saved in package.json", []],
  ["The result of read_file on src/retry.ts was moved.", []],
  ["Summary: the fix was written to src/fix.ts", []],
  ["Read AGENTS.md again before you go on.", []],
])("after a fold that writes %j, the pointers to nothing are %j", async (text, dangling) => {
  const workspace = createWorkspace();
  onTestFinished(() => removeWorkspace(workspace));
  writeFileSync(join(workspace, "there.txt"), "Here.");
  const calls = [{ reply: { message: assistant("the fix was written to src/fix.ts") } }];
  const fold = { messages: [user(text.replace("WORKSPACE", workspace))], calls };
  const stored = await storedBy(fold, [user("Read src/retry.ts.")], { workspace, tools: [] });
  expect(danglingPointers(stored)).toEqual(dangling);
});
