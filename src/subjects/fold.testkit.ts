import type { Compactor } from "../compaction/compactor.js";
import { type Fold, type FoldRequest, fold } from "../compaction/fold.js";
import { assistant, type Message, system, toolRound, user } from "../conversation/message.js";
import { scriptedModel } from "../models/scripted.testkit.js";

const thinking = { api: "messages" as const, block: { type: "thinking", thinking: "Hm.", signature: "signed" } };

export const CONTEXT: Message[] = [
  system("Be brief."),
  user("Read the file. ".repeat(50)),
  ...toolRound({ id: "c1", name: "read", input: { path: "née 文.ts" } }, { content: "denied", isError: true }),
  { role: "assistant", content: [{ type: "opaque", provider: { api: "messages", block: { type: "compaction" } } }] },
  user("Try again."),
  { role: "assistant", content: [{ type: "reasoning", text: "Hm.", provider: thinking }, ...assistant("No.").content] },
];

export function foldOnce(compactor: Compactor, changes: Partial<FoldRequest> = {}): Promise<Fold> {
  const tools = [{ name: "read", description: "Reads.", parameters: { type: "object" } }];
  const model = scriptedModel(() => "The summary.");
  const request = { messages: CONTEXT, tools, options: {}, model, window: 8000, target: 4000, state: undefined };
  return fold(compactor, { ...request, ...changes });
}
