// Runs one scripted conversation on a real agent, in a scratch home and with made-up keys.
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { scriptedModel } from "./scripted-model.mjs";

const HERE = dirname(fileURLToPath(import.meta.url));
const KEY = "made-up-key";
const READS_PER_TURN = 15;

export const AGENTS = {
  "claude-code": { model: "claude-opus-4-6", window: 200_000, logs: ".claude/projects" },
  codex: { model: "gpt-5.4", window: 272_000, logs: ".codex/sessions" },
  pi: { model: "claude-opus-4-6", window: 200_000, logs: ".pi/agent/sessions" },
  opencode: { model: "gpt-5.4", window: 200_000, logs: "exported" },
};

/** No line comes twice, so the scripted agent never re-reads. */
function fileText(name, lines) {
  const line = (_, number) => `Record ${number} of ${name} was checked against the ledger and found to be in order.\n`;
  return Array.from({ length: lines }, line).join("");
}

function merged(old, added) {
  if (typeof old !== "object" || Array.isArray(added)) return added;
  return { ...old, ...Object.fromEntries(Object.entries(added).map(([key, value]) => [key, merged(old[key], value)])) };
}

/** Does what the audit tells a user to do with a setting. */
function apply({ file, text }, home) {
  const path = file.replace("~", home);
  mkdirSync(dirname(path), { recursive: true });
  const old = existsSync(path) ? readFileSync(path, "utf8") : "";
  if (path.endsWith(".json")) writeFileSync(path, JSON.stringify(merged(JSON.parse(old || "{}"), JSON.parse(text))));
  else if (path.endsWith(".toml")) writeFileSync(path, `${text}\n${old}`);
  else appendFileSync(path, `${text}\n`);
}

/** The first turn reads nothing, and the settings are made after it. Each later one reads 15 files. */
export async function runSession(agent, { turns, settings = [] }) {
  if (Object.values(networkInterfaces()).some((addresses) => addresses.some(({ internal }) => !internal))) {
    throw new Error("Run this in a network namespace that has only loopback, as the README shows.");
  }
  const home = mkdtempSync(join(tmpdir(), `foldcheck-${agent}-`));
  const workspace = join(home, "work");
  mkdirSync(workspace);
  const model = await scriptedModel();
  const env = {
    ...{ HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, OPENCODE_PURE: "0" },
    ...{ FOLDCHECK_MODEL: AGENTS[agent].model, FOLDCHECK_WINDOW: String(AGENTS[agent].window) },
    ...{ OPENAI_BASE_URL: `${model.origin}/v1`, ANTHROPIC_BASE_URL: model.origin },
    ...{ OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, SANDBOX: "danger-full-access" },
  };
  const run = (script, input, turn) =>
    execa("sh", ["-c", `[ ! -f ~/.profile ] || . ~/.profile; ${script}`], {
      ...{ cwd: workspace, input, extendEnv: false, timeout: 600_000 },
      env: { ...env, FOLDCHECK_TURN: String(turn) },
    });
  if (agent === "pi") {
    // This is pi's own Anthropic provider with its own defaults, where its script would scale them to a small window.
    env.PI_PROVIDER = "anthropic";
    const providers = { anthropic: { baseUrl: model.origin } };
    apply({ file: "~/.pi/agent/models.json", text: JSON.stringify({ providers }) }, home);
    apply({ file: "~/.pi/agent/settings.json", text: '{ "enableInstallTelemetry": false }' }, home);
  }
  try {
    for (let turn = 1; turn <= turns; turn++) {
      for (let read = 1; turn > 1 && read <= READS_PER_TURN; read++) {
        const name = `part-${turn}-${read}.txt`;
        writeFileSync(join(workspace, name), fileText(name, 80 + 25 * (read % 5)));
        model.toRead.push(name);
      }
      await run(`"${HERE}/${agent}.sh"`, `Carry out step ${turn}.`, turn);
      if (turn === 1) for (const setting of settings) apply(setting, home);
    }
    if (agent === "opencode") {
      const opencode = `OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_PURE=1 "${HERE}/node_modules/.bin/opencode"`;
      const [{ id }] = JSON.parse((await run(`${opencode} session list --format json`, "")).stdout);
      await run(`mkdir ~/exported; ${opencode} export ${id} > ~/exported/session.json`, "");
    }
  } finally {
    model.close();
  }
  return { home, logs: join(home, AGENTS[agent].logs), requests: model.requests };
}
