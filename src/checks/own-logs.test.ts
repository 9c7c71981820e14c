import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { detailOf, idsWith, sample, window } from "./checks.testkit.js";
import { checkCompactor, judgeChecks, runChecks } from "./index.js";
import { CHECK_IDS } from "./list.js";

const folder = mkdtempSync(join(tmpdir(), "foldcheck-"));
afterAll(() => rmSync(folder, { recursive: true }));

function logOf(name, turns) {
  const turn = (n) => [
    { role: "user", content: `Look at module ${n} 🙂` },
    { role: "assistant", tool_calls: [{ id: `grep:${n}`, function: { name: "grep", arguments: `not JSON ${n}` } }] },
    { role: "tool", tool_call_id: `grep:${n}`, content: `${n}: a line that matches\n`.repeat(60) },
    { role: "assistant", content: `Module ${n} is sound.` },
  ];
  writeFileSync(join(folder, name), JSON.stringify(Array.from({ length: turns }, (_, n) => turn(n)).flat()));
  return join(folder, name);
}
const transcripts = [logOf("short.json", 1), logOf("long.json", 30)];

test("a sound compactor passes on cuts of a short log and a long one, whatever was wrong in them", async () => {
  const report = await checkCompactor(sample(), { window, transcripts });
  expect([idsWith(report, "pass"), report.transcripts], judgeChecks(report).reason).toEqual([CHECK_IDS, transcripts]);
});

test("a fault that only the user's tools bring out is found, with its place in the log", async () => {
  const blind = sample((base) => ({
    render: (head) => base.render(head.filter(({ content }) => !content?.includes("matches"))),
  }));
  expect(idsWith(await runChecks(blind, { window }, ["shows-everything"]), "fail")).toEqual([]);
  const report = await runChecks(blind, { window, transcripts: transcripts.slice(1) }, ["shows-everything"]);
  expect(detailOf(report, "shows-everything")).toMatch(/Given .*long\.json, messages \d+ to 120/);
});

test("a seed decides the varied conversations", async () => {
  const seen = async (seed) => {
    const inputs = [];
    await runChecks((input) => inputs.push(input.messages) && sample()(input), { window, seed }, ["keeps-task"]);
    return JSON.stringify(inputs);
  };
  expect(await seen(2)).toBe(await seen(2));
  expect(await seen(2)).not.toBe(await seen(3));
});

test.for([
  ["valid-request", () => ({ cut: (messages) => messages.length - 2 }), 1],
  ["survives-failure", (base) => ({ summarise: (head) => base.summarise(head).catch(String) }), 2],
  [
    "carries-forward",
    (base) => ({ render: (head) => base.render(head.filter(({ content }) => !content?.startsWith("Summary"))) }),
    2,
  ],
])("a failure of %s is saved small, and runs again with its own settings", async ([id, fault, folds]) => {
  const first = detailOf(await runChecks(sample(fault), { window, save: folder }, [id]), id);
  const rerun = join(folder, `${id}.json`);
  const { steps } = JSON.parse(readFileSync(rerun, "utf8"));
  expect([steps.length, steps[0].messages.length]).toEqual([folds, 8]);
  const { checks } = await checkCompactor(sample(fault), { rerun });
  expect(checks).toEqual([{ id, verdict: "fail", detail: first.replace(/\nSaved as .*/, "") }]);
  expect((await checkCompactor(sample(), { rerun })).checks).toMatchObject([{ id, verdict: "pass" }]);
});

test("a file that is no log or no saved failure is refused by name", async () => {
  const path = join(folder, "newer.json");
  writeFileSync(path, '{"version": 2}');
  await expect(checkCompactor(sample(), { rerun: path })).rejects.toThrow(/newer\.json was saved by a newer/);
  await expect(checkCompactor(sample(), { rerun: transcripts[0] })).rejects.toThrow(/short\.json is no saved failure/);
  await expect(checkCompactor(sample(), { transcripts: [path] })).rejects.toThrow("newer.json");
});
