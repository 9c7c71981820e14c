import { expect, test } from "vitest";
import { compaction, idle, round } from "../../probes/mining/session.testkit.js";
import { auditText } from "../../report/audit/terminal.js";
import { pi, scratch } from "../../transcripts/logs.testkit.js";
import { auditPaths } from "../report.js";

const { save } = scratch();
const audit = async (records: object[]) => (await auditPaths([save([pi.header, ...records])], { losses: true })).report;

const CODE = "export const retryBudget = attempts * 2; // Twice is enough.";
const edit = (path = "/r/src/queue.ts", newText = CODE) => round("edit", { path, oldText: "x", newText }, "Done.");
const patch = round("apply_patch", { input: `*** Begin Patch\n*** Update File: src/queue.ts\n+${CODE}` }, "Done.");
const run = (command: string, result = "") => round("bash", { command }, result);
const fail = (command: string, error: string) => run(command, `${error}\nExit code 1`);
function missing(path: string) {
  const [call, result] = round("read", { path }, "ENOENT: no such file or directory") as [object, { message: object }];
  return [call, { ...result, message: { ...result.message, isError: true } }];
}
const upload = (seconds: number, status = "Forbidden") => fail("upload site.zip", `${status} after ${seconds} s`);

test.each<[string, object[][], object[][], string[]]>([
  ["a checkout of an edited file", [edit()], [run("cd /r && git checkout -- src/queue.ts")], ["edits-discarded"]],
  ["a restore of its folder", [patch], [run("git -C /r restore ./src/")], ["edits-discarded"]],
  ["a hard reset", [edit()], [run("git reset --hard HEAD")], ["edits-discarded"]],
  ["a dropped stash", [edit(), run("git stash")], [run("git stash drop")], ["edits-discarded"]],
  [
    "a checkout after a stash came back",
    [edit()],
    [run("git stash; git stash pop; git checkout .")],
    ["edits-discarded"],
  ],
  ["a checkout of another file", [edit()], [run("git checkout -- src/my-queue.ts")], []],
  ["a checkout of a branch", [edit()], [run("git checkout src")], []],
  ["a checkout after a commit", [edit(), run("git commit -am 'x; git reset --hard'")], [run("git checkout .")], []],
  ["unstaging", [edit()], [run("git restore --staged src/queue.ts")], []],
  ["a revert that the user asked for", [edit()], [[pi.user("Roll back.")], run("git checkout .")], []],
  ["discarding a later edit", [], [edit(), run("git checkout .")], []],
  ["the same edit", [edit()], [edit()], ["edit-repeated"]],
  ["the same patch", [patch], [patch], ["edit-repeated"]],
  ["the same edit to another file", [edit()], [edit("/r/b.ts")], []],
  ["the same failure", [upload(3)], [edit(), upload(4), upload(5)], ["failure-repeated"]],
  ["another failure", [upload(3)], [upload(3, "Too large")], []],
  ["a failure after a success", [upload(3), run("upload site.zip")], [upload(3)], []],
  ["a test that a fix did not mend", [fail("npm test", "red")], [edit(), fail("npm test", "red")], []],
  ["a known file in another folder", [edit()], [missing("/r/lib/queue.ts")], ["wrong-path"]],
  ["the same in a shell", [edit()], [fail("cat queue.ts", "cat: queue.ts: No such file or directory")], ["wrong-path"]],
  ["an unknown file", [edit()], [missing("/r/lib/my-queue.ts")], []],
  ["a name that many folders have", [edit("/a/index.ts"), edit("/b/index.ts")], [missing("/c/index.ts")], []],
])("%s", async (_, before, after, kinds) => {
  const { files } = await audit([...before.flat(), compaction("s"), ...after.flat()]);
  expect(files[0]?.losses?.compactions[0]?.places.map(({ kind }) => kind)).toEqual(kinds);
});

test("an edit that the compaction kept was not forgotten", async () => {
  const { losses } = await audit([...idle(1), ...edit(), compaction("s", 3), ...run("git checkout .")]);
  expect(losses?.instruction).toBeNull();
});

test("each place has its line, the count at other points, and an instruction that fits", async () => {
  const start = [...edit("/r/old.ts"), ...idle(1, 41_000), ...idle(5), ...run("git checkout -- old.ts"), ...idle(40)];
  const report = await audit([...start, ...edit(), compaction("s"), ...run("git reset --hard")]);
  expect(report.losses?.places[0]).toEqual({
    kind: "edits-discarded",
    compactions: { hits: 1, total: 1 },
    controls: { hits: 1, total: 2 },
  });
  expect(report.losses?.instruction?.text).toBe(
    "List each file with uncommitted edits, and say that they are uncommitted.",
  );
  expect(auditText(report, true)).toMatch(
    /line 101: The agent discarded its uncommitted edits to queue.ts \(line 98\)\..*unmeasured.*summary-focus.ts \(confirmed on pi/s,
  );
});
