import { HumanMessage, RemoveMessage, trimMessages } from "@langchain/core/messages";
import { ClearToolUsesEdit, contextEditingMiddleware, createMiddleware, summarizationMiddleware } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { toolRound, user } from "../conversation/message.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { CONTEXT, foldOnce } from "../subjects/fold.testkit.js";
import { langChainCompactor, middlewareCompactor } from "./langchain.js";

const [PROMPT] = CONTEXT;

test("a function summarises with the fold's model, and what it keeps is unchanged", async () => {
  const compactor = langChainCompactor(async (messages, { model }) => {
    const { content, response_metadata, usage_metadata } = await model.invoke(messages, { maxTokens: 99 });
    expect([response_metadata.finish_reason, usage_metadata.output_tokens]).toEqual(["stop", 7]);
    return [new HumanMessage(content), ...messages.slice(1)];
  });
  const { messages, calls, error } = await foldOnce(compactor);
  expect(error).toBeUndefined();
  expect(messages).toEqual([PROMPT, user("The summary."), ...CONTEXT.slice(2)]);
  expect(calls[0].request).toMatchObject({ messages: CONTEXT.slice(1), maxOutputTokens: 99, purpose: "summary" });
});

test("the model counts tokens for trimMessages, offline", async () => {
  const compactor = langChainCompactor((messages, { model }) =>
    trimMessages(messages, { maxTokens: 30, strategy: "last", startOn: "human", tokenCounter: model }),
  );
  expect((await foldOnce(compactor)).messages).toMatchObject([PROMPT, ...CONTEXT.slice(-2)]);
});

test("the model gives structured output", async () => {
  const [message] = toolRound({ id: "s", name: "extract", input: { notes: "All." } }, { content: "" });
  const compactor = langChainCompactor(async (_, { model }) => {
    const { notes } = await model.withStructuredOutput(z.object({ notes: z.string() })).invoke("Summarise.");
    return [new HumanMessage(notes)];
  });
  const { messages, calls, error } = await foldOnce(compactor, { model: scriptedModel(() => ({ message })) });
  expect(error).toBeUndefined();
  expect(messages).toEqual([PROMPT, user("All.")]);
  expect(calls[0].request.tools).toMatchObject([{ name: "extract" }]);
});

test("summarizationMiddleware folds at its share of the window, with one metered call", async () => {
  const at = (fraction) =>
    middlewareCompactor(({ model }) =>
      summarizationMiddleware({ model, trigger: { fraction }, keep: { messages: 2 } }),
    );
  expect(await foldOnce(at(0.5))).toMatchObject({ outcome: "declined", calls: [] });
  const { messages, calls } = await foldOnce(at(0.01));
  expect(messages).toMatchObject([PROMPT, { content: expect.stringContaining("The summary.") }, ...CONTEXT.slice(-2)]);
  expect(calls).toHaveLength(1);
});

test("middleware that edits the request, and middleware that removes a message by its id, run together", async () => {
  const compactor = middlewareCompactor(() => [
    createMiddleware({
      name: "DropLast",
      beforeModel: ({ messages }) => ({ messages: [new RemoveMessage({ id: messages.at(-1).id })] }),
    }),
    contextEditingMiddleware({ edits: [new ClearToolUsesEdit({ trigger: { tokens: 1 }, keep: { messages: 0 } })] }),
  ]);
  const { messages } = await foldOnce(compactor);
  expect(messages.map(({ role }) => role)).toEqual(CONTEXT.slice(0, -1).map(({ role }) => role));
  expect(messages[3].content).toBe("[cleared]");
});

test("a middleware that is not made for the fold's model is refused", () => {
  expect(() => middlewareCompactor(contextEditingMiddleware())).toThrow(/takes a function, such as \(\{ model \}\)/);
});
