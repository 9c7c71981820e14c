import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { afterEach, expect, test, vi } from "vitest";
import { InputError } from "../errors.js";
import { claude, jsonl, pi, scratch } from "../transcripts/logs.testkit.js";
import { register } from "./audit.js";

const { folder, save } = scratch();
afterEach(() => vi.restoreAllMocks());

async function run(...args: string[]) {
  const printed = { out: "", err: "" };
  vi.spyOn(console, "log").mockImplementation((text) => (printed.out += `${text}\n`));
  vi.spyOn(console, "error").mockImplementation((text) => (printed.err += `${text}\n`));
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  register(program);
  const error = await program.parseAsync(["audit", ...args], { from: "user" }).then(
    () => undefined,
    (thrown) => thrown,
  );
  return { ...printed, error };
}

const missed = (model?: string) => [
  pi.header,
  pi.turn({ read: 1000, write: 9000, model }),
  pi.user("on"),
  pi.turn({ write: 11_000, model }),
];

test("shows a sample's bill, misses, compaction and what-if", async () => {
  const { out, err } = await run("queue-migration", "--what-if", "--details");
  expect(out).toContain("91.8% of the prompt tokens came from the cache. 2 cache misses cost $0.0448");
  expect(out).toMatch(/line 55 +idle.*\nline 108 +compaction/);
  expect(out).toMatch(/Every policy \(simulated\)[\s\S]*would have acted the same/);
  expect(err).toBe("");
});

test("leads with the total and the costliest misses, promises no saving, and is short", async () => {
  const { out } = await run("queue-migration");
  const lines = out.trim().split("\n");
  expect(lines[0]).toContain("cost $0.2740");
  expect(lines[2]).toMatch(/^\$0\.0412 of that went on 1 miss after a pause.*--what-if shows whether/);
  expect(out).not.toMatch(/avoidable|saves/);
  expect(lines.length).toBeLessThan(15);
});

test("the what-if's flags set its sizes and its limit, and are checked", async () => {
  const { out } = await run("queue-migration", "--trigger", "15,000", "--max-added-compactions", "0", "--json");
  const { options, maxAddedCompactions, ownSettings } = JSON.parse(out).tradeOffs;
  expect(options).toContainEqual(expect.objectContaining({ policy: "your sizes", triggerTokens: 15_000 }));
  expect([maxAddedCompactions, ownSettings[0].text]).toEqual([0, expect.stringContaining('"reserveTokens": 185000')]);
  expect((await run("queue-migration", "--trigger", "5k", "--tail", "5k")).error).toBeInstanceOf(InputError);
  for (const bad of ["soon", "-1", "1.5", "0"]) {
    expect((await run("queue-migration", "--trigger", bad)).error?.message).toContain("Give a whole number of 1,000");
  }
});

test("a bill that lacks a sub-agent's calls is a lower bound", async () => {
  const result = { ...claude.result("t", "Done."), toolUseResult: { totalToolUseCount: 3 } };
  const log = [claude.line("a", null, claude.reply("m", claude.call("t"))), claude.line("r", "a", result)];
  expect((await run(save(log))).out).toContain("cost at least $");
  expect((await run(save([...log, claude.line("s", null, { isSidechain: true })]))).out).toContain(") cost $");
});

test("files with one name are told apart, and warnings that are alike are counted", async () => {
  const paths = ["a", "b", "c", "d"].map((name) => {
    mkdirSync(join(folder, name));
    return save(`${jsonl(missed(name))}{`, `${name}/full.jsonl`);
  });
  const { out, err } = await run(...paths, "--details");
  expect(out).toMatch(/^a\/full\.jsonl:4 .*\nb\/full\.jsonl:4 /m);
  expect(err).toContain("d/full.jsonl: line 5");
  expect((await run(...paths)).err).toMatch(/b\/full\.jsonl: line 5.*\n {2}and 2 more like it\n$/);
});

test("a bad file, a dead link and a loop of links do not stop a folder", async () => {
  const logs = join(folder, "logs");
  mkdirSync(join(logs, "deep"), { recursive: true });
  save("{}", "logs/a.json");
  save(`${jsonl(missed())}{"type":`, "logs/deep/b.jsonl");
  symlinkSync(logs, join(logs, "loop"));
  symlinkSync("gone", join(logs, "dead.jsonl"));
  const { out, err, error } = await run(logs, "--json");
  expect(JSON.parse(out)).toMatchObject({
    version: 1,
    files: [{ format: "pi", userMessages: 1, cacheMisses: [{ turn: 2, cause: "unexplained", lostTokens: 10_000 }] }],
    skipped: [{ path: join(logs, "dead.jsonl") }, { path: join(logs, "a.json") }],
  });
  expect(err).toMatch(/b\.jsonl: line 5 is left out[\s\S]*a\.json: not a transcript/);
  expect(error).toBeUndefined();
});

test("a named path that cannot be read is bad input, after the others are shown", async () => {
  const { out, err, error } = await run("missing.jsonl", save(missed()));
  expect(out).toMatch(/do not explain 1 of 1 miss\. Of those, 1 came after a user message[\s\S]*foldcheck serve/);
  expect(err).toContain("missing.jsonl: no such file");
  expect(error).toBeInstanceOf(InputError);
});

test("a log's text stays text in the terminal and on the page", async () => {
  const page = join(folder, "out", "audit.html");
  const { out } = await run(save([...missed("<img src=x>\x1b[2J"), { type: "<b>\x1b" }]), "--html", page, "--details");
  expect(out).not.toContain("\x1b");
  const html = readFileSync(page, "utf8");
  expect(html).toContain("&lt;img src=x&gt;");
  expect(html).not.toMatch(/<img src=x>|<b>\\x1b/);
  expect(html).toContain("Unexplained miss&quot;,&quot;data&quot;:[{&quot;x&quot;:2,&quot;y&quot;:11000,");
});

test("--html never writes over a transcript", async () => {
  for (const name of ["kept.jsonl", "kept.html"]) {
    const path = save(missed(), name);
    expect((await run("--html", path, path)).error).toBeInstanceOf(InputError);
    expect(readFileSync(path, "utf8")).toBe(jsonl(missed()));
  }
});
