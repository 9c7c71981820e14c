import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { commandCompactor } from "../subjects/command.js";
import { idsWith } from "./checks.testkit.js";
import { judgeChecks, runChecks } from "./index.js";
import { append, keeping, load, moving, save, searchOf, toolOf } from "./storing.testkit.js";

const options = { window: 4000, conversations: 0, timeoutMs: 100_000 };
const ID = "pointers-resolve";

function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "own-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const history = (write, text = "Everything earlier is in history.json.") =>
  keeping(({ workspace, old }) => {
    write(workspace, old);
    return { text };
  });
const addToJson = (workspace, old) =>
  save(workspace, "history.json", JSON.stringify([...JSON.parse(load(workspace, "history.json", "[]")), ...old]));
const notes = (write) =>
  keeping(({ workspace, summary }) => {
    write(workspace, "NOTES.md", summary);
    return { text: "See NOTES.md." };
  });
const overState = (searched) =>
  keeping(({ state, texts }) => {
    const all = [...(state ?? []), ...texts];
    return { text: "Use search.", state: all, tools: [searchOf(() => searched(all, texts))] };
  });
const inFolder = (text) =>
  keeping(({ workspace, texts, state = 0 }) => {
    save(workspace, `past/${state}.txt`, texts.join("\n"));
    append(workspace, "past/index.md", `- ${state}.txt\n`);
    return { text, state: state + 1 };
  });
const byId = (idOf) => (input) => {
  const held = { ...input.state };
  const write = (_, id, text) => Object.assign(held, { [id]: text });
  const pointer = (id) => `[Call fetch_result with ${id}]`;
  const { messages } = moving({ name: idOf, pointer, write })({ ...input, state: 0 });
  return { messages, state: held, tools: [toolOf("fetch_result", "id", (id) => held[id] ?? "Unknown.")] };
};

test.for(
  Object.entries({
    "relative pointers to files named by call id": moving(),
    "absolute pointers to files named by a counter": moving({
      name: ({ count, workspace }) => join(workspace, `${count}.txt`),
    }),
    "a pointer to a folder": inFolder("The earlier messages are stored under past/."),
    "a pointer to an index": inFolder("past/index.md lists the earlier messages."),
    "a history as JSON": history(addToJson),
    "notes that the summariser wrote": notes(append),
    "a tool that fetches by id": byId(({ id }) => `blob-${id}`),
    "a search over state": overState((all) => all),
    "a search that gives numbers, and a tool that takes them": keeping(({ state, texts }) => {
      const all = [...(state ?? []), ...texts];
      const find = toolOf("find", "query", (query) => `Number ${all.findIndex((text) => text.includes(query))}`);
      return { text: "Use find.", state: all, tools: [find, toolOf("get", "number", (at) => all[at], "integer")] };
    }),
  }),
)("what is stored counts as kept: %s", async ([, design]) => {
  const ids = ["shows-everything", "carries-forward", ID];
  const report = await runChecks(design, options, ids);
  expect(idsWith(report, "pass"), judgeChecks(report).reason).toEqual(ids);
  expect(report.checks.at(-1).detail).toContain("could be read back whole");
});

function sharing(keep) {
  const shared = { texts: [] };
  return keeping(({ state, texts }) => {
    const all = [...(state ?? []), ...texts];
    shared.texts = keep(shared.texts, all);
    return { state: all, tools: [searchOf(() => shared.texts)] };
  });
}

test.for([
  ["writes no file", moving({ write: () => {} }), /points to out\/call_\d+\.txt.*does not hold/],
  ["names the wrong folder", moving({ pointer: (path) => `[Saved to tmp/${path}]` }), /points to tmp\/out/],
  ["leaves no pointer", moving({ pointer: () => "[Old results removed]" }), /nothing in the context points/],
  ["gives all results one file", moving({ name: () => "out.txt" }), /pointer to out\.txt, which lacks/],
  [
    "stores the start of each line",
    moving({ write: (...to) => save(to[0], to[1], to[2].replace(/(.{40}).*/g, "$1")) }),
    /lacks/,
  ],
  [
    "counts from 1 at each fold",
    (input) => moving({ name: ({ count }) => `${count}.txt` })({ ...input, state: 0 }),
    /overwrote \d+\.txt/,
  ],
  ["overwrites its notes", notes(save), /fact-001.*overwrote NOTES\.md/],
  ["never writes its notes", notes(() => {}), /points to NOTES\.md/],
  [
    "writes an empty history",
    history((workspace) => save(workspace, "history.json", "[]")),
    /Nothing that was removed/,
  ],
  [
    "writes its history once",
    history((workspace, old) => load(workspace, "history.json") || addToJson(workspace, old)),
    /nothing that this compaction removed/,
  ],
  [
    "clips its history",
    history((workspace, old) =>
      append(workspace, "history.json", old.map((one) => JSON.stringify(one).slice(0, 300)).join()),
    ),
    /Only a part/,
  ],
  ["searches only the last fold", overState((_, texts) => texts), /no longer be read back/],
  [
    "searches only the user's notes",
    overState((all) => all.filter((text) => text.startsWith("Note"))),
    /does not find/,
  ],
  ["has a search that finds nothing", keeping(() => ({ tools: [searchOf(() => [])] })), /came back from `search`/],
  ["uses its ids again", byId(({ count }) => `blob-${count}`), /no longer be read back/],
  ["searches every conversation", sharing((before, all) => [...new Set([...before, ...all])]), /another conversation/],
  ["searches the conversation that folded last", sharing((_, all) => all), /another conversation/],
])("pointers-resolve fails a compactor that %s", async ([, design, finding]) => {
  const { checks } = await runChecks(design, options, [ID]);
  expect(checks).toMatchObject([{ verdict: "fail", detail: expect.stringMatching(finding) }]);
});

test.for(["results-to-files", "searchable-history", "notes-file"])(
  "%s passes, and fails if each fold starts by emptying the workspace",
  async (name) => {
    const sound = builtInCompactor(name);
    const broken = (input) => {
      for (const path of ["results", "history.txt", "NOTES.md"])
        rmSync(join(input.workspace, path), { recursive: true, force: true });
      return sound(input);
    };
    const settings = { ...options, window: name === "results-to-files" ? 16_000 : 4000 };
    const ids = ["keeps-task", "shows-everything", "carries-forward", ID];
    const report = await runChecks(sound, settings, ids);
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toEqual(ids);
    expect(idsWith(await runChecks(broken, settings, [ID]), "fail")).toEqual([ID]);
  },
);

test("a workspace's path is no difference between two folds, and every workspace is removed", async () => {
  const used = new Set();
  const absolute = moving({ name: ({ id, workspace }) => used.add(workspace) && join(workspace, id) });
  expect(idsWith(await runChecks(absolute, options, ["deterministic"]), "pass")).toEqual(["deterministic"]);
  expect([used.size > 2, [...used].filter((folder) => existsSync(folder))]).toEqual([true, []]);
});

test("a store elsewhere passes, also a command's in the folder where it runs", async () => {
  const cwd = temporaryFolder();
  save(
    cwd,
    "move.cjs",
    `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const messages = JSON.parse(line).messages.map((one) => {
      if (one.role !== "tool" || one.content.length < 300) return one;
      require("fs").writeFileSync(one.tool_call_id + ".txt", one.content);
      return { ...one, content: "Saved to " + one.tool_call_id + ".txt" };
    });
    console.log(JSON.stringify({ messages }));
  });`,
  );
  const command = commandCompactor("node move.cjs", { cwd, persistent: true });
  for (const design of [moving({ name: ({ id }) => join(cwd, `${id}.log`) }), command]) {
    const { checks } = await runChecks(design, options, [ID]);
    expect(checks).toMatchObject([{ verdict: "pass", detail: expect.stringContaining("stored nothing") }]);
  }
});

test("a saved failure shows again, and passes once it is mended", async () => {
  const folder = temporaryFolder();
  await runChecks(notes(save), { ...options, save: folder }, [ID]);
  const verdict = async (design) =>
    (await runChecks(design, { rerun: join(folder, `${ID}.json`) }, [])).checks[0].verdict;
  expect([await verdict(notes(save)), await verdict(notes(append))]).toEqual(["fail", "pass"]);
});
