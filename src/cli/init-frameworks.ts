import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson } from "../files.js";
import { TESTS } from "./init-files.js";

/** What the samples have in common, up to the call of the model. */
function opening(convert: string, roleField: string): string {
  return `  if (countTokens(${convert}(messages)) <= target) return undefined;

  let cut = messages.length;
  while (countTokens(${convert}(messages.slice(cut - 1))) < target / 2) cut--;
  while (messages[cut]?.${roleField} === "tool") cut++;

  // Only these fields are summarised, since an image's bytes are of no use to a model as text.
  const fields = ["role", "content", "text", "name", "arguments", "isError"];
  const history = JSON.stringify(${convert}(messages.slice(0, cut)), fields);
  const budget = Math.floor(Math.min(2000, target / 4));
  let summary = "";
  // The u flag cuts between code points: a provider refuses half of an emoji.
  for (const [slice] of history.matchAll(new RegExp(\`.{1,\${window}}\`, "gsu"))) {
    const prompt = \`Update the summary. Keep every rule and open task.\\nSummary: \${summary}\\nNew: \${slice}\`;`;
}

const AI_SDK = `import { generateText } from "ai";
import { checkCompactor, countTokens, foldCost } from "foldcheck";
import { aiSdkCompactor, fromModelMessages } from "foldcheck/ai-sdk";
import { expect, test } from "foldcheck/vitest";

// Put your own function here, and summarise with the model that it is given.
// For a prepareStep, use prepareStepCompactor(prepareStep) from foldcheck/ai-sdk.
const compactor = aiSdkCompactor(async (messages, { model, window, target }) => {
${opening("fromModelMessages", "role")}
    const { text, finishReason } = await generateText({ model, prompt, maxOutputTokens: budget });
    if (finishReason !== "stop" || !text.trim()) throw new Error("The summary is empty or cut off.");
    summary = text;
  }
  return [{ role: "user", content: \`Summary so far: \${summary}\` }, ...messages.slice(cut)];
});

${TESTS}`;

const LANGCHAIN = `import { HumanMessage } from "PACKAGE";
import { checkCompactor, countTokens, foldCost } from "foldcheck";
import { fromLangChain, langChainCompactor } from "foldcheck/langchain";
import { expect, test } from "foldcheck/vitest";

// Put your own function here, and summarise with the model that it is given. For a middleware, use
// middlewareCompactor(({ model, target }) => summarizationMiddleware({ model, trigger: { tokens: target } })).
const compactor = langChainCompactor(async (messages, { model, window, target }) => {
${opening("fromLangChain", "getType()")}
    const { text, response_metadata } = await model.invoke(prompt, { maxTokens: budget });
    if (response_metadata.finish_reason !== "stop" || !text.trim()) throw new Error("The summary is empty or cut off.");
    summary = text;
  }
  return [new HumanMessage(\`Summary so far: \${summary}\`), ...messages.slice(cut)];
});

${TESTS}`;

/** The first that a project depends on is taken. A LangChain application often has `ai` too, for its user interface. */
const FRAMEWORKS = [
  {
    dependency: "@langchain/core",
    title: "LangChain",
    sample: LANGCHAIN.replace("PACKAGE", "@langchain/core/messages"),
  },
  { dependency: "langchain", title: "LangChain", sample: LANGCHAIN.replace("PACKAGE", "langchain") },
  { dependency: "ai", title: "the AI SDK", sample: AI_SDK },
];

const versions = z.record(z.string(), z.string()).optional();
const manifestSchema = z.object({ dependencies: versions, devDependencies: versions }).catch({});

/** The framework that the project's `package.json` names, if there is a sample for it. */
export function frameworkOf(folder: string): (typeof FRAMEWORKS)[number] | undefined {
  const path = join(folder, "package.json");
  if (!existsSync(path)) return undefined;
  const { dependencies, devDependencies } = manifestSchema.parse(readJson(path, "Mend it, and run init again."));
  const installed = { ...dependencies, ...devDependencies };
  // The model that foldcheck hands over needs version 6 of the AI SDK.
  const tooOld = /^\D*[0-5](?!\d)/.test(installed.ai ?? "");
  return FRAMEWORKS.find(({ dependency }) => dependency in installed && !(dependency === "ai" && tooOld));
}
