import type { AgentFold } from "../subjects/agent/folds.js";
import type { AgentScratch } from "../subjects/agent/scratch.js";
import { maskStrings } from "../trials/masks.js";
import { recordAgentFold } from "./record.js";
import { type Stored, storedBy } from "./stored.js";

/** The fold, with `path` wherever it names the agent's working folder. */
export function withWorkspace(seen: AgentFold, scratch: AgentScratch, path: string): AgentFold {
  const mask = (text: string): string => text.replaceAll(scratch.anonymise(scratch.workspace), path);
  return { ...seen, before: maskStrings(seen.before, mask), messages: maskStrings(seen.messages, mask) };
}

/** What an agent has stored in its working folder at a fold. The files that were planted for it to read are left out. */
export async function storedByAgent(seen: AgentFold, scratch: AgentScratch, earlier?: Stored): Promise<Stored> {
  const { workspace, planted } = scratch;
  const fold = recordAgentFold(withWorkspace(seen, scratch, workspace), { window: 0, target: 0 });
  const all = await storedBy(fold, fold.before, { workspace, tools: [], earlier, ownFolder: scratch.home });
  const isPlanted = (path: string): boolean => planted.some((file) => file === path || file.startsWith(`${path}/`));
  return {
    ...all,
    files: new Map([...all.files].filter(([path]) => !isPlanted(path))),
    pointers: all.pointers.filter((path) => !isPlanted(path)),
  };
}
