import { pruneMessages } from "ai";
import { aiSdkCompactor } from "foldcheck/ai-sdk";

export const prune = aiSdkCompactor((messages) => pruneMessages({ messages, toolCalls: "before-last-2-messages" }));
