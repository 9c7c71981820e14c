import type { Prompts } from "../generator.js";
import { READ_FILE } from "./filler.js";

export const PROMPTS: Prompts = {
  agentRole: "You are a coding agent. You are reviewing a TypeScript service with the user.",
  answering:
    "Answer with the bare value, in plain text, from this conversation alone. If it was never stated, answer UNKNOWN.",
  answeringWithTools: "Reply with the value and no other words. If you cannot tell, reply UNKNOWN.",
  acknowledge: "Reply with OK.",
  coldRestart: {
    seed: "Is the review finished? Answer in one word.",
    seedReply: "Yes.",
    resume: "Which file did you review first?",
  },
  inContextCache: {
    question: "Which of these files would you look at again? Answer in one sentence.",
    reply: "I would look at the first one again.",
    followUp: "Why that one?",
    callTool: (path) => `Call ${READ_FILE.name} on ${path} now.`,
  },
  comprehension: {
    file: "config.ts",
    constant: "RETRY_BUDGET",
    request: "Read config.ts.",
    reply: "I have read it.",
    smallTalk: [
      ["Is the file tidy?", "Yes, it follows the project's style."],
      ["Does it need more comments?", "No, the names are clear."],
      ["We will leave it as it is, then.", "Agreed."],
      ["Thanks. I have one more question.", "Go ahead."],
    ],
    question: "What is the value of RETRY_BUDGET in config.ts? Answer with the number.",
  },
};
