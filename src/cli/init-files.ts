import { NEWEST_GENERATOR } from "../generators/generators.js";

export const PLUGIN_CALL = `foldcheck({ generator: ${NEWEST_GENERATOR.version} })`;

export const CONFIG = `import { foldcheck } from "foldcheck/vitest";
import { defineConfig } from "vitest/config";

// The generator writes the test conversations. Naming it keeps an upgrade of foldcheck from changing them.
export default defineConfig({ plugins: [${PLUGIN_CALL}] });
`;

export const TESTS = `test("the compactor has none of the known faults", async () => {
  // Set images to false if your agent never sees one.
  expect(await checkCompactor(compactor, { images: true })).toPassChecks();
});

test("every fold shrinks the context and fits the window", async ({ model }) => {
  expect(await foldCost({ model, compactor, arms: ["incremental"], trigger: "self" })).toPass();
});
`;

export const EVAL = `import { type Compactor, checkCompactor, countTokens, foldCost } from "foldcheck";
import { expect, test } from "foldcheck/vitest";

// Put your own compactor here: a function like this one, withOwnClient(fn) or commandCompactor("python3 compact.py").
const compactor: Compactor = async ({ messages, model, window, target, signal }) => {
  if (countTokens(messages) <= target) return undefined;

  let cut = messages.length;
  while (countTokens(messages.slice(cut - 1)) < target / 2) cut--;
  while (messages[cut]?.role === "tool") cut++;

  // An image's bytes are of no use to a model as text, and Claude refuses a prompt that quotes reasoning.
  const history = JSON.stringify(messages.slice(1, cut), (key, value) =>
    key === "attachments" || value?.type === "reasoning" ? undefined : value,
  );
  let summary = "";
  // The u flag cuts between code points: a provider refuses half of an emoji.
  for (const [slice] of history.matchAll(new RegExp(\`.{1,\${window}}\`, "gsu"))) {
    const content = \`Update the summary. Keep every rule and open task.\\nSummary: \${summary}\\nNew: \${slice}\`;
    const maxOutputTokens = Math.floor(Math.min(2000, target / 4));
    const reply = await model.complete({ messages: [{ role: "user", content }], maxOutputTokens, signal });
    if (reply.stop !== "end" || !reply.text.trim()) throw new Error("The summary is empty or cut off.");
    summary = reply.text;
  }
  return [...messages.slice(0, 1), { role: "user", content: \`Summary so far: \${summary}\` }, ...messages.slice(cut)];
};

${TESTS}`;
