import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { textOf, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { foldOnce } from "./fold.testkit.js";
import { withOwnClient } from "./gateway.js";

const openai = ({ openaiBaseUrl, apiKey }) => new OpenAI({ baseURL: openaiBaseUrl, apiKey });
const using = (ask, changes) =>
  foldOnce(
    withOwnClient(async (_, to) => [user(String(await ask(to)))]),
    changes,
  );

async function chain(to) {
  let previous_response_id: string | undefined;
  for (const input of ["One.", "Two.", "Three."]) {
    const sent = { model: to.model, instructions: `Before ${input}`, input, previous_response_id };
    previous_response_id = (await openai(to).responses.create(sent)).id;
  }
}
const lastSent = ({ calls }) => calls.at(-1).request.messages.map(textOf).join(" ");

test("previous_response_id carries the earlier turns, and an unknown one is refused", async () => {
  expect(lastSent(await using(chain))).toBe("Before Three. One. The summary. Two. The summary. Three.");
  const unknown = (to) =>
    openai(to).responses.create({ model: to.model, input: "Go.", previous_response_id: "resp_1" });
  expect((await using(unknown)).error).toContain("names no response of this fold");
});

test("before generator 3 it sends what it did then, and warns", async () => {
  const done = await using(chain, { plainGateway: true });
  expect([lastSent(done), done.warnings[0]]).toEqual(["Before Three. Three.", expect.stringContaining("did not see")]);
});

test("tokens are counted and the model is listed, with no call of the model", async () => {
  const ask = async (to) => {
    const claude = new Anthropic({ baseURL: to.anthropicBaseUrl, apiKey: to.apiKey, authToken: null });
    const { input_tokens } = await claude.messages.countTokens({ model: to.model, messages: [user("Hi.")] });
    return `${input_tokens} ${(await openai(to).models.list()).data[0].id}`;
  };
  expect(await using(ask)).toMatchObject({ messages: [user(`${countTokens([user("Hi.")])} scripted`)], calls: [] });
  expect((await using(ask, { plainGateway: true })).error).toMatch(/^404/);
});

test("a packed body is read", async () => {
  const done = await using(({ openaiBaseUrl, apiKey, model }) =>
    fetch(`${openaiBaseUrl}/responses`, {
      method: "POST",
      headers: { authorization: `Bearer ${apiKey}`, "content-encoding": "gzip" },
      body: gzipSync(JSON.stringify({ model, input: "Packed." })),
    }),
  );
  expect(lastSent(done)).toBe("Packed.");
});

test("a compaction trigger gets a compaction item from a stand-in, and a refusal from a model without one", async () => {
  const input = [user("Hi."), { type: "compaction_trigger" }];
  const ask = async (to) => (await openai(to).responses.create({ model: to.model, input })).output[0].type;
  const model = { ...scriptedModel(() => "The summary.", { nativeCompaction: true }), evidence: "simulated" };
  expect((await using(ask, { model })).messages).toEqual([user("compaction")]);
  expect((await using(ask)).error).toContain("does not offer this kind of compaction");
});
