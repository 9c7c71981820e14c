// A compactor that imports two SDKs, as a stand-in for a framework. Run as a file, it is a command.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import "@anthropic-ai/sdk";
import OpenAI from "openai";
import { compact } from "../src/checks/sample.testkit.mjs";

export function compactWith(job, { openaiBaseUrl, apiKey, model }) {
  const client = new OpenAI({ baseURL: openaiBaseUrl, apiKey });
  return compact(job, async (content, max_tokens) => {
    const { choices } = await client.chat.completions.create({
      model,
      max_tokens,
      messages: [{ role: "user", content }],
    });
    return { text: choices[0].message.content, stop: choices[0].finish_reason === "stop" ? "end" : "other" };
  });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const { OPENAI_BASE_URL: openaiBaseUrl, OPENAI_API_KEY: apiKey, FOLDCHECK_MODEL: model } = process.env;
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = await compactWith(JSON.parse(line), { openaiBaseUrl, apiKey, model }).then(
      (messages) => ({ messages }),
      ({ message }) => ({ error: message }),
    );
    console.log(JSON.stringify(answer));
  }
}
