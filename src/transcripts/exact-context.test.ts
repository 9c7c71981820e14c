import { expect, test } from "vitest";
import { fullTextOf } from "../conversation/message.js";
import { contextAfter } from "./context.js";
import { claude, codex, pi, scratch, timeAt } from "./logs.testkit.js";
import { readLog } from "./read.js";

const { save } = scratch();
const read = (records: object[], exactContext = true) => readLog(save(records), { keepText: true, exactContext });

/** The last context as it was sent, and as generators 1 and 2 have it. */
async function contexts(records: object[]) {
  const texts = async (exact: boolean) =>
    contextAfter((await read(records, exact)).entries).map(({ message }) => message && fullTextOf(message));
  return { exact: await texts(true), released: await texts(false) };
}

const chain = (...lines: object[]) =>
  lines.map((fields, at) => claude.line(`u${at}`, at ? `u${at - 1}` : null, fields));
const boundary = (compactMetadata: object, seconds = 0) => ({
  ...{ type: "system", subtype: "compact_boundary", compactMetadata, timestamp: timeAt(seconds) },
});
const summary = claude.user("summary", { isCompactSummary: true });
const reply = (text: string) => claude.reply(text, claude.text(text));
const file = { type: "attachment", attachment: { type: "file", content: { type: "text", file: { content: "code" } } } };

test("Claude Code's context holds what it attaches, before or after the summary", async () => {
  const named = { ...file, attachment: { type: "compact_file_reference" }, rendered: [{ content: "a.ts was read" }] };
  expect(await contexts(chain(claude.user("go"), boundary({}), named, summary, file, reply("on"), file))).toEqual({
    exact: ["summary", "a.ts was read", "code", "on", "code"],
    released: ["summary", "on"],
  });
});

test("Claude Code keeps the messages that it lists", async () => {
  const listed = boundary({ preservedMessages: { uuids: ["u0", "u2"] } });
  expect(await contexts(chain(claude.user("go"), reply("a"), claude.user("b"), listed, summary))).toEqual({
    exact: ["summary", "go", "b"],
    released: ["summary"],
  });
});

const [ask, answer] = ["user", "assistant"].map((role) => (text: string, at?: number) => codex.says(role, text, at));

test("a turn that Codex rolled back is billed, and is not in the context", async () => {
  const back = codex.line("event_msg", { type: "thread_rolled_back", num_turns: 1 });
  const log = [
    ask("a"),
    answer("b"),
    codex.count(10, 10),
    ask("gone"),
    answer("c"),
    codex.count(30, 20),
    back,
    ask("d"),
  ];
  expect(await contexts(log)).toEqual({ exact: ["a", "b", "d"], released: ["a", "b", "gone", "c", "d"] });
  expect((await read(log)).requests).toHaveLength(2);
});

test("an old Codex compaction keeps the newest 20,000 tokens of the user's messages", async () => {
  const log = [ask("oldest"), ask("x".repeat(90_000)), ask("newest"), codex.line("compacted", { message: "summary" })];
  const { exact, released } = await contexts(log);
  expect([exact[0]?.length, ...exact.slice(1)]).toEqual([79_995, "newest", "summary"]);
  expect(released).toEqual(["summary"]);
});

test("Codex's own summary request is the compaction's call, and not a turn", async () => {
  const compacted = codex.line("compacted", { message: "Preamble.\nAll is well." }, 42);
  const { entries } = await read([ask("go", 2), answer("All is well.", 41), codex.count(900, 900), compacted]);
  expect(entries).toMatchObject([
    { kind: "prompt" },
    { kind: "compaction", waitSeconds: 40, request: { usage: { uncachedInput: 900 } } },
  ]);
});

test("pi's context has its system prompt and its edits, also in what a compaction keeps", async () => {
  const edit = (targetId: string, replacement: object | null) => ({ type: "context_edit", targetId, replacement });
  const system = { type: "message", message: { role: "system", content: "", sections: { preamble: "prompt" } } };
  const linked = (...entries: object[]) => [
    pi.header,
    ...entries.map((entry, at) => ({ ...entry, id: `${at}`, parentId: at ? `${at - 1}` : null })),
  ];
  const start = [system, pi.user("go"), pi.result("c", "long"), pi.user("oops")];
  const edits = [edit("2", { content: "short" }), edit("2", { content: "[pruned]" }), edit("3", null)];
  expect(await contexts(linked(...start, ...edits))).toEqual({
    exact: ["prompt", "go", "[pruned]"],
    released: ["go", "long", "oops"],
  });
  const compaction = { type: "compaction", summary: "summary", firstKeptEntryId: "2" };
  expect((await contexts(linked(...start, ...edits, compaction))).exact).toEqual(["prompt", "summary", "[pruned]"]);
});

test.each([
  ["the gap before it", { trigger: "auto" }, 66, 66],
  ["the log's own figure", { trigger: "manual", durationMs: 12_000 }, 66, 12],
  ["unknown when the user asked for it", { trigger: "manual" }, 66, undefined],
  ["unknown after a long absence", { trigger: "auto" }, 3600, undefined],
])("a compaction's wait is %s", async (_, metadata, seconds, waitSeconds) => {
  const { entries } = await read(chain(claude.user("go", { timestamp: timeAt(0) }), boundary(metadata, seconds)));
  expect(entries[1]).toMatchObject({ waitSeconds });
});
