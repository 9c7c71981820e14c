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
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { commandEnvironment } from "../environment.js";
import type { Gateway } from "../gateway.js";

/** What points an agent at its user's own settings and logins. */
const PRIVATE_VARIABLE = /^(XDG|AWS|CODEX|CLAUDE|OPENCODE|PI)_|^OLDPWD$/i;
/** What a model is told in place of the scratch folder, whose name and length differ in every run. */
const SHOWN_ROOT = "/scratch";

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
  const remove = (): void => {
    process.off("exit", remove);
    // A process that has just been killed may still be writing.
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", remove);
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
    remove,
  };
}
