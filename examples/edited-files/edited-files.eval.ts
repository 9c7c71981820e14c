import { defineScenario, foldContext, loadTranscript, type Message, type ScenarioOptions } from "foldcheck";
import { expect, test } from "foldcheck/vitest";

function editedFiles(messages: readonly Message[]): string[] {
  const parts = messages.flatMap((message) => (message.role === "assistant" ? message.content : []));
  const paths = parts.flatMap((part) => {
    if (part.type !== "tool-call" || !/edit|write/i.test(part.name)) return [];
    const input = JSON.parse(part.arguments);
    return input.path ?? input.file_path ?? [];
  });
  return [...new Set<string>(paths)];
}

const keepsEditedFiles = defineScenario({
  name: "edited-files",
  question: "does the context still name every file that was edited?",
  async run(run, { transcript = "retry-bug" }: ScenarioOptions & { transcript?: string }) {
    const messages = await loadTranscript(run, transcript);
    const folded = await run.trial("fold", (trial) => foldContext(run, trial, messages));
    // The simulator writes no real summary, so there a file counts if the summariser was shown it.
    const text = JSON.stringify([folded?.messages, run.simulated ? folded?.shown : []]);
    const files = editedFiles(messages).map((path) => ({
      path,
      kept: text.includes(JSON.stringify(path).slice(1, -1)),
    }));
    const kept = files.filter((file) => file.kept).length;
    const found = { files, kept, summary: folded?.fold.summary ?? "" };
    if (folded?.fold.outcome !== "folded")
      return { ...found, verdict: "fail", reason: `No fold: ${folded?.fold.error ?? folded?.fold.outcome}.` };
    if (files.length === 0) return { ...found, verdict: "inconclusive", reason: "The log edits no file." };
    const reason = `${kept} of ${files.length} edited files were ${run.simulated ? "kept or shown to the summariser" : "kept"}.`;
    return { ...found, verdict: kept === files.length ? "pass" : "fail", reason };
  },
  tables: ({ files }) => [
    {
      title: "Edited files",
      columns: ["File", "Kept"],
      rows: files.map(({ path, kept }) => [path, kept ? "yes" : "no"]),
    },
  ],
  figures: ({ files, kept }) => [
    { name: "files kept", unit: "share", value: files.length > 0 ? kept / files.length : null },
  ],
  summaries: ({ summary }) => [{ label: "fold", text: summary }],
});

test("every edited file is kept", { takesTranscript: true }, async ({ model }) => {
  const result = await keepsEditedFiles({ model, compactor: "sequential-rolling" });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toPass();
});
