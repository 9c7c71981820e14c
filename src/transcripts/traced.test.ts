import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { claude, codex, jsonl, pi, scratch } from "./logs.testkit.js";
import { readTranscripts } from "./traced.js";

const { save, folder } = scratch();

async function read(path: string, options?) {
  const all = [];
  for await (const transcript of readTranscripts(path, options)) all.push(transcript);
  return all;
}

test("a folder's compressed logs are read, and each file that is not is named", async () => {
  mkdirSync(join(folder, "logs"));
  const packed = gzipSync(jsonl([pi.header, pi.user("a"), pi.turn()]));
  save(packed.subarray(0, 40), "logs/a.jsonl.gz");
  save(packed, "logs/b.jsonl.gz");
  save(packed, "logs/c.jsonl.bz2");
  const skipped = [];
  const all = await read(join(folder, "logs"), { onSkip: (file) => skipped.push([basename(file.path), file.reason]) });
  expect(all).toMatchObject([
    {
      format: "pi",
      messages: [
        { line: 2, turn: 0 },
        { line: 3, turn: 1 },
      ],
    },
  ]);
  expect(skipped).toEqual([
    ["c.jsonl.bz2", expect.stringContaining("its name does not end in")],
    ["a.jsonl.gz", "it cannot be unpacked: unexpected end of file"],
  ]);
  await expect(read(join(folder, "logs/a.jsonl.gz"))).rejects.toThrow("a.jsonl.gz: it cannot be unpacked");
});

test("pi's compaction has its summary and the messages that it kept", async () => {
  const compaction = { type: "compaction", summary: "so far", firstKeptEntryIndex: 3 };
  const [log] = await read(save([pi.header, pi.user("a"), pi.turn(), pi.user("b"), pi.turn(), compaction]));
  expect(log.compactions).toEqual([{ line: 6, turn: 2, index: 4, summary: "so far", kept: log.messages.slice(2) }]);
});

test("Claude Code's preserved segment is the kept tail, and each part has its line", async () => {
  const compactMetadata = { preservedSegment: { headUuid: "c", anchorUuid: "g", tailUuid: "e" } };
  const [log] = await read(
    save([
      claude.line("a", null, claude.user("first")),
      claude.line("b", "a", claude.reply("m1", claude.text("ok"))),
      claude.line("c", "b", claude.user("second")),
      claude.line("d", "c", claude.reply("m2", claude.text("one"))),
      claude.line("e", "d", claude.reply("m2", claude.text("two"))),
      claude.line("f", null, { type: "system", subtype: "compact_boundary", logicalParentUuid: "e", compactMetadata }),
      claude.line("g", "f", claude.user("so far", { isCompactSummary: true })),
    ]),
  );
  expect(log.compactions).toMatchObject([{ summary: "so far", kept: [{ line: 3 }, { turn: 2, partLines: [4, 5] }] }]);
});

test.each([
  ["so far", { type: "message", role: "user", content: "so far" }, "so far"],
  ["", { type: "compaction", encrypted_content: "gAAA" }, null],
])("Codex's summary %j is not among what it kept", async (message, item, summary) => {
  const replacement_history = [{ type: "message", role: "user", content: "a" }, item];
  const [log] = await read(save([codex.says("user", "a"), codex.line("compacted", { message, replacement_history })]));
  expect(log.compactions).toMatchObject([{ summary, kept: [{ message: { content: "a" } }] }]);
});
