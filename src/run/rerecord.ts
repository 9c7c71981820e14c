import type { FixtureHeader } from "../trials/fixture.js";

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The shell command that records this one test again, with its own settings. */
export function rerecordCommand(
  header: FixtureHeader,
  test: { file: string; title: string; configFile?: string },
): string {
  const { model, compactor, settings } = header;
  const variables = { LIVE: "1", RECORD: "1", MODELS: model, ...(compactor && { COMPACTORS: compactor }), ...settings };
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`);
  const pattern = `${test.title.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}$`;
  const words = [
    "npx",
    "vitest",
    "run",
    test.file,
    ...(test.configFile ? ["--config", test.configFile] : []),
    "-t",
    pattern,
  ];
  return [...assignments, ...words.map(quoted)].join(" ");
}

/** The advice under a fixture miss. */
export function rerecordAdvice({ model, settings, profiles, server }: FixtureHeader, command: string): string {
  const needs = [
    ...(profiles[model]?.dialect === "local" ? [`with LOCAL_BASE_URL set to its server (${server})`] : []),
    ...(settings.PHASE === "resume" ? ["after a run with PHASE=seed"] : []),
  ];
  return `If the change is meant, record this test again${needs.map((need) => `, ${need}`).join("")}:\n  ${command}`;
}
