// One turn of a deep agent with its default middleware. Its files, the saved history too, are in the working folder.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createDeepAgent, FilesystemBackend } from "deepagents";

const { FOLDCHECK_MODEL, FOLDCHECK_WINDOW, HOME, OPENAI_BASE_URL } = process.env;

const model = new ChatOpenAI({
  model: FOLDCHECK_MODEL,
  useResponsesApi: false,
  maxRetries: 0,
  configuration: { baseURL: OPENAI_BASE_URL },
});
// The trigger and the tail are shares of the window that the model's profile gives.
Object.defineProperty(model, "profile", { value: { maxInputTokens: Number(FOLDCHECK_WINDOW) } });

const saved = join(HOME, "checkpoints");
const checkpointer = Object.assign(new MemorySaver(), existsSync(saved) ? deserialize(readFileSync(saved)) : {});
// Without the virtual mode, the history would be saved at the root of the disk.
const backend = new FilesystemBackend({ rootDir: process.cwd(), virtualMode: true });
const agent = createDeepAgent({ model, backend, checkpointer });

try {
  await agent.invoke(
    { messages: [{ role: "user", content: readFileSync(0, "utf8") }] },
    { configurable: { thread_id: "conversation" }, durability: "exit", recursionLimit: 10_000 },
  );
} finally {
  writeFileSync(saved, serialize({ storage: checkpointer.storage, writes: checkpointer.writes }));
}
