import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../scratch.testkit.js";
import { assistant, user } from "./message.js";
import { Transcript } from "./transcript.js";

function folded() {
  const transcript = new Transcript([user("one"), assistant("two")]);
  transcript.fold([user("summary")]);
  transcript.append([user("three")]);
  return transcript;
}

test("a fold changes the context and leaves the transcript whole, also once saved and loaded", async () => {
  const path = join(scratchFolder(), "t.jsonl");
  writeFileSync(path, `\ufeff${folded().toJsonl().replaceAll("\n", "\r\n\r\n")}`);
  for (const transcript of [folded(), await Transcript.load(path)]) {
    expect(transcript.messages).toEqual([user("one"), assistant("two"), user("three")]);
    expect(transcript.context).toEqual([user("summary"), user("three")]);
  }
});

test("a damaged line is named", () => {
  expect(() => Transcript.fromJsonl(folded().toJsonl().slice(0, -9), "t.jsonl")).toThrow("t.jsonl, line 5 is not JSON");
  expect(() => Transcript.fromJsonl("", "t.jsonl")).toThrow("not a version 1 foldcheck transcript");
});
