import { spawn } from "node:child_process";
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import type { Socket } from "node:net";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { commandEnvironment } from "../environment.js";
import type { Gateway } from "../gateway.js";

/** What points an agent at its user's own settings and logins. */
const PRIVATE_VARIABLE = /^(XDG|AWS|CODEX|CLAUDE|OPENCODE|PI)_|^OLDPWD$/i;
/** What a model is told in place of the scratch folder, whose name and length differ in every run. */
const SHOWN_ROOT = "/scratch";

/**
 * Removes `$1` once its input closes, which happens however this process ends. It does so twice, since the agent is
 * killed at the same moment and may still be writing. A line of input calls it off.
 */
const SWEEPER = 'read _ || { rm -rf "$1"; sleep 1; rm -rf "$1"; }';

/** The folders of one conversation. */
export interface AgentScratch {
  workspace: string;
  home: string;
  /** The paths of the planted files, in the workspace. */
  planted: readonly string[];
  plant(path: string, content: string): void;
  environment(gateway: Gateway): NodeJS.ProcessEnv;
  /** `text` as it would be in any other run. */
  anonymise(text: string): string;
  /** Turns a path that a model was shown back into the real one. */
  locate(path: string): string;
  /** Copies the working and home folders, without the planted files. Gives a function that puts the copy in their place. */
  snapshot(): () => void;
  remove(): void;
}

/** A search path stays, since the agent and its runtime may be installed under the home folder. */
function isPrivate(name: string, value = ""): boolean {
  const home = homedir();
  return PRIVATE_VARIABLE.test(name) || (!name.endsWith("PATH") && (value === home || value.includes(`${home}/.`)));
}

/** Only files and folders are copied, so no link can lead a later call out of them. */
function snapshotOf(folders: readonly string[], leftOut: ReadonlySet<string>): () => void {
  const contents = new Map<string, { mode: number; bytes?: Buffer }>();
  function read(path: string): void {
    const entry = lstatSync(path);
    if (entry.isFile() && !leftOut.has(path)) contents.set(path, { mode: entry.mode, bytes: readFileSync(path) });
    if (!entry.isDirectory()) return;
    contents.set(path, { mode: entry.mode });
    for (const name of readdirSync(path)) read(join(path, name));
  }
  // The copy is held in memory, where a search by the agent cannot find it.
  for (const folder of folders) read(folder);
  return () => {
    for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    for (const [path, { mode, bytes }] of contents) bytes ? writeFileSync(path, bytes, { mode }) : mkdirSync(path);
  };
}

export function openScratch(): AgentScratch {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "foldcheck-agent-")));
  const [workspace, home, temporary] = [join(root, "work"), join(root, "home"), join(root, "tmp")];
  for (const folder of [workspace, home, temporary]) mkdirSync(folder);
  const sweeper = spawn("sh", ["-c", SWEEPER, "sh", root], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  // Where `sh` cannot be started, the agent's first turn says so.
  for (const handle of [sweeper, sweeper.stdin as Socket]) {
    handle.on("error", () => {});
    handle.unref();
  }
  const removeFolder = (): void => {
    process.off("exit", removeFolder);
    // A process that has just been killed may still be writing.
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", removeFolder);
  const planted: string[] = [];
  return {
    workspace,
    home,
    planted,
    locate: (path) => (`${path}/`.startsWith(`${SHOWN_ROOT}/`) ? root + path.slice(SHOWN_ROOT.length) : path),
    snapshot: () => snapshotOf([workspace, home], new Set(planted.map((path) => join(workspace, path)))),
    plant(path, content) {
      planted.push(path);
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), content);
    },
    environment: (gateway) => ({
      ...Object.fromEntries(
        Object.entries(commandEnvironment(gateway)).filter(([name, value]) => !isPrivate(name, value)),
      ),
      HOME: home,
      PWD: workspace,
      TMPDIR: temporary,
      FOLDCHECK_CWD: process.cwd(),
    }),
    anonymise: (text) => text.replaceAll(root, SHOWN_ROOT),
    remove() {
      removeFolder();
      sweeper.stdin.end("\n");
    },
  };
}
