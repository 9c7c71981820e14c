import { dirname, join } from "node:path";
import type { AgentFold } from "../../subjects/agent/folds.js";
import type { AgentScratch } from "../../subjects/agent/scratch.js";
import { recordAgentFold } from "../../thread/record.js";
import { createLookUp, storedBy, WORKSPACE } from "../../thread/stored.js";
import { maskStrings } from "../../trials/masks.js";
import { readBackOf } from "../read-back.js";
import type { CheckedFold } from "../record.js";

export type AgentStore = Pick<CheckedFold, "stored" | "readBack">;

/** What an agent has stored in its working folder at a fold. The files that were planted for it to read are left out. */
export async function storeAt(seen: AgentFold, scratch: AgentScratch, earlier: AgentStore = {}): Promise<AgentStore> {
  const { workspace, planted } = scratch;
  const shown = scratch.anonymise(workspace);
  const withWorkspace = (path: string): AgentFold => {
    const mask = (text: string): string => text.replaceAll(shown, path);
    return { ...seen, before: maskStrings(seen.before, mask), messages: maskStrings(seen.messages, mask) };
  };
  const limits = { window: 0, target: 0 };
  const real = recordAgentFold(withWorkspace(workspace), limits);
  const ownFolder = join(dirname(workspace), "home");
  const all = await storedBy(real, real.before, { workspace, tools: [], earlier: earlier.stored, ownFolder });
  const isPlanted = (path: string): boolean => planted.some((file) => file === path || file.startsWith(`${path}/`));
  const stored = {
    ...all,
    files: new Map([...all.files].filter(([path]) => !isPlanted(path))),
    pointers: all.pointers.filter((path) => !isPlanted(path)),
  };
  const fold = { ...real, ...withWorkspace(WORKSPACE), stored, job: {}, place: { ...seen, number: 0 } };
  return { stored, readBack: await readBackOf(fold, earlier.readBack, createLookUp()) };
}
