import type { AgentFold } from "../../subjects/agent/folds.js";
import type { AgentScratch } from "../../subjects/agent/scratch.js";
import { storedByAgent, withWorkspace } from "../../thread/agent-store.js";
import { recordAgentFold } from "../../thread/record.js";
import { createLookUp, WORKSPACE } from "../../thread/stored.js";
import { readBackOf } from "../read-back.js";
import type { CheckedFold } from "../record.js";

export type AgentStore = Pick<CheckedFold, "stored" | "readBack">;

/** What an agent has stored at a fold, and how much of that can be read back. */
export async function storeAt(seen: AgentFold, scratch: AgentScratch, earlier: AgentStore = {}): Promise<AgentStore> {
  const stored = await storedByAgent(seen, scratch, earlier.stored);
  const record = recordAgentFold(withWorkspace(seen, scratch, WORKSPACE), { window: 0, target: 0 });
  const fold = { ...record, stored, job: {}, place: { ...seen, number: 0 } };
  return { stored, readBack: await readBackOf(fold, earlier.readBack, createLookUp()) };
}
