import { truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { InputError } from "../errors.js";
import { LIMITS } from "./limits.js";
import { claude, jsonl, pi, scratch } from "./logs.testkit.js";
import { readLog } from "./read.js";

const { save, folder } = scratch();
const chain = ["a", "b", "c"].map((id, index, ids) => claude.line(id, ids[index - 1] ?? null, claude.user(id)));
const [first, , third] = chain.map((line) => JSON.stringify(line));

test("a byte-order mark and CRLF read like the clean file", async () => {
  const clean = await readLog(save(chain));
  expect(await readLog(save(`\ufeff${jsonl(chain).replaceAll("\n", "\r\n")}\r\n`))).toEqual(clean);
});

test("a .zst file is unpacked, in all its frames", async () => {
  // One user message, packed by the zstd command.
  const frame = Buffer.from("KLUv/QRYVQEANAJ7InJvbGUiOiJ1c2VyIiwiY29udGVudCI6ImFnYWluICJ9CgEASF2eVx05GQ==", "base64");
  expect((await readLog(save(Buffer.concat([frame, frame]), "a.jsonl.zst"))).entries).toHaveLength(2);
  await expect(readLog(save(chain, "b.jsonl.zst"))).rejects.toThrow("b.jsonl.zst: it cannot be unpacked");
});

test("a packed file that was cut off gives what came before, and a warning", async () => {
  const log = await readLog(save(gzipSync(jsonl(chain), { level: 0 }).subarray(0, -20), "a.jsonl.gz"));
  expect(log).toMatchObject({ entries: [{}, {}], warnings: [expect.stringContaining("its end is left out")] });
});

test("a last line that was cut off gives the rest and a warning", async () => {
  const log = await readLog(save(jsonl(chain).slice(0, -9)));
  expect(log.entries).toHaveLength(2);
  expect(log.warnings).toEqual(["line 3 is left out: it is the last and not valid JSON, as if cut off"]);
});

test.each([
  ['{"uuid":"b","par', "it is not valid JSON"],
  ["42", "it is not a JSON object"],
  [JSON.stringify(claude.line("b", "a", claude.user(7))), "a field is malformed: message.content"],
])("a damaged line is reported, and the history before it is kept: %s", async (damaged, reason) => {
  const log = await readLog(save([first, "", damaged, third].join("\n")));
  expect(log.entries).toMatchObject([{ line: 1 }, { line: 4 }]);
  expect(log.warnings).toEqual([expect.stringContaining(`line 3 is left out: ${reason}`)]);
});

test("a damaged first line does not hide the format, wherever it is cut", async () => {
  for (const cut of ['{"type":"sess', '{"type":"session",', "{"]) {
    const log = await readLog(save(`${cut}\n${jsonl([pi.user("a"), pi.user("b")])}`));
    expect(log).toMatchObject({ format: "pi", entries: [{}, {}], warnings: [expect.stringContaining("line 1")] });
  }
});

test("a character that straddles two reads stays whole", async () => {
  const text = "語😀".repeat(60_000);
  const log = await readLog(save([pi.header, pi.user(text)]), { keepText: true });
  expect(log.entries.at(-1)).toMatchObject({ message: { content: text } });
});

test.each(["", "hello", '{"name":"a package"}', "[1,2]"])("%j is in no known format", async (content) => {
  await expect(readLog(save(content))).rejects.toThrow(
    /log\.jsonl: not a transcript.*Claude Code, pi, Codex, .*OpenAI/,
  );
});

test("a damaged document and an unreadable path are bad input", async () => {
  await expect(readLog(save('[\n{"role":"user"},\n{"role":'))).rejects.toThrow(/not valid JSON/);
  await expect(readLog(save('[\n\n  {"role":"user",},\n  {}\n]'))).rejects.toThrow("not valid JSON on line 3");
  await expect(readLog(folder)).rejects.toThrow(InputError);
});

test("refuses input past each limit", async () => {
  const sized = (bytes: number) => {
    const path = save("");
    truncateSync(path, bytes);
    return path;
  };
  await expect(readLog(sized(LIMITS.fileBytes + 1))).rejects.toThrow("the file is over the limit of 2048 MiB");
  await expect(readLog(sized(LIMITS.conversationBytes + 1), { keepText: true })).rejects.toThrow("limit of 256 MiB");
  await expect(readLog(sized(LIMITS.valueBytes + 1))).rejects.toThrow("line 1 is over the limit of 64 MiB");
  await expect(readLog(save("\n".repeat(LIMITS.lines + 1)))).rejects.toThrow("limit of 2000000 lines");
  await expect(readLog(save("[".repeat(LIMITS.nesting + 1)))).rejects.toThrow("line 1 is nested deeper than");
  await expect(readLog(save(`[${"[],".repeat(LIMITS.containers)}[]]`))).rejects.toThrow("lists and objects");
});

test("brackets inside text are not nesting", async () => {
  expect((await readLog(save([pi.header, pi.user('\\"[{'.repeat(2000))]))).warnings).toEqual([]);
});
