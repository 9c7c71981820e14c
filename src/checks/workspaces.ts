import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createWorkspace, removeWorkspace } from "../agent/workspace.js";
import type { CheckedFold } from "./record.js";

const AS_IT_IS = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

/**
 * A workspace for each conversation of a run. Several folds may go on from one fold, and a pointer may be absolute,
 * so each gets the same folder, with the files put back as that fold left them.
 */
export class Workspaces {
  readonly #folders: string[] = [];
  /** A copy of the files that a fold left, made when the first fold goes on from it. */
  readonly #copies = new WeakMap<CheckedFold, string>();

  /** The folder for a fold that goes on from `after`, or for a new conversation. */
  open(after: CheckedFold | undefined): string {
    if (!after?.workspace) return this.#create();
    const { workspace } = after;
    const copy = this.#copies.get(after);
    if (copy) {
      for (const name of readdirSync(workspace)) rmSync(join(workspace, name), { recursive: true, force: true });
      cpSync(copy, workspace, AS_IT_IS);
    } else {
      const first = this.#create();
      cpSync(workspace, first, AS_IT_IS);
      this.#copies.set(after, first);
    }
    return workspace;
  }

  removeAll(): void {
    this.#folders.splice(0).forEach(removeWorkspace);
  }

  #create(): string {
    const folder = createWorkspace();
    this.#folders.push(folder);
    return folder;
  }
}
