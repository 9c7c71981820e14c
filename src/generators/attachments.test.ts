import { expect, test } from "vitest";
import { fromAnthropic } from "../conversation/anthropic-format.js";
import { attachmentsOf } from "../conversation/attachments.js";
import { toolRound, user } from "../conversation/message.js";
import { png } from "../conversation/png.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { foldCost } from "../scenarios/fold-cost/scenario.js";
import { onGenerator } from "../scenarios/simulated.testkit.js";
import { simulatedModel } from "../simulator/model.js";
import { bodyFor } from "../simulator/simulator.testkit.js";
import { withOwnClient } from "../subjects/gateway.js";
import { loadConversation } from "../transcripts/load.js";
import { scratch } from "../transcripts/logs.testkit.js";
import { createPacker, createUnpacker } from "../trials/pack.js";
import { generatorOf } from "./generators.js";

const data = png(1000, 1000, { noiseBytes: 2000 });
const attachments = [{ mediaType: "image/png", data }];
const block = { type: "image", source: { type: "base64", media_type: "image/png", data } };
const [call, result] = toolRound({ id: "c1", name: "screenshot", input: {} }, { content: "Taken." });
const plain = [user("Look."), call, result];
const withImages = [{ ...plain[0], attachments }, call, { ...result, attachments }];
const { save } = scratch();

test.each([
  ["sim/anthropic", 1296],
  ["sim/openai", 1229],
  ["sim/deepseek", 606],
])("%s is sent a user's and a tool's image, and bills each as %i tokens", async (id, each) => {
  const billed = async (messages) => {
    const { usage } = await simulatedModel(id).model.complete({ messages, maxOutputTokens: 50 });
    return usage.uncachedInput + usage.cacheWrite;
  };
  // A user's image is framed like a message in Anthropic's API, and a result's image takes a message in Chat.
  const framing = id === "sim/openai" ? 0 : 4;
  expect((await billed(withImages)) - (await billed(plain))).toBe(2 * each + framing);
});

test("in Chat, the images of parallel results follow the last result", () => {
  const calls = { role: "assistant", content: [...call.content, { ...call.content[0], id: "c2" }] };
  const messages = [user("Look."), calls, { ...result, attachments }, { ...result, toolCallId: "c2" }];
  expect(bodyFor("deepseek/deepseek-flash", { messages }).messages.slice(2)).toEqual([
    { role: "tool", tool_call_id: "c1", content: "Taken." },
    { role: "tool", tool_call_id: "c2", content: "Taken." },
    { role: "user", content: [{ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }] },
  ]);
});

test.each(["sim/anthropic", "sim/openai", "sim/deepseek"])("a fixture of %s stores an image once", (id) => {
  const bodies = [withImages.slice(0, 1), withImages, [user("Other."), ...withImages]].map((messages) =>
    bodyFor(id, { messages }),
  );
  const packer = createPacker();
  const packed = bodies.map(packer.pack);
  expect(JSON.stringify([packed, packer.shared()]).split(data)).toHaveLength(2);
  expect(packed.map(createUnpacker(packer.shared()))).toEqual(bodies);
});

async function messagesSent(version, scenario, options) {
  const sent = [];
  const model = scriptedModel(({ messages }) => {
    sent.push(...messages);
    return "A summary.";
  });
  await onGenerator(generatorOf(version), scenario)({ model, scale: "small", ...options });
  return sent;
}

test.each([
  [1, 0],
  [2, 0],
  [3, 1],
])("under generator %i, an image from a client or a converter reaches the model %i times", async (version, times) => {
  const messages = [{ role: "user", content: [block] }];
  const compactor = withOwnClient(async ({ model, messages: [prompt] }, { anthropicBaseUrl, apiKey }) => {
    const body = JSON.stringify({ model: "m", max_tokens: 100, messages });
    await fetch(`${anthropicBaseUrl}/v1/messages`, { method: "POST", headers: { "x-api-key": apiKey }, body });
    await model.complete({ messages: fromAnthropic({ messages }), maxOutputTokens: 100 });
    return [prompt, user("Summary.")];
  });
  const sent = await messagesSent(version, foldCost, { compactor, gens: 1, arms: ["incremental"] });
  expect(sent.filter(({ content }) => content === "[image]").map((message) => attachmentsOf(message).length)).toEqual([
    times,
    times,
  ]);
});

const LOG = [
  { role: "user", content: [{ type: "text", text: "Look. ".repeat(500) }, block] },
  { role: "assistant", content: [{ type: "tool_use", id: "c1", name: "screenshot", input: {} }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: [block] }] },
  { role: "assistant", content: "Seen." },
];

test.each([
  [2, false],
  [3, true],
])("under generator %i, a log's images reach the compactor: %s", async (version, reach) => {
  const given = [];
  const compactor = ({ messages }) => void given.push(...messages);
  await messagesSent(version, foldCost, { compactor, transcript: save(LOG), gens: 1, arms: ["incremental"] });
  expect(
    given.filter(({ content }) => String(content).endsWith("[image]")).map((message) => "attachments" in message),
  ).toEqual([reach, reach]);
});

const typed = (role, content) => ({ type: "message", role, content });
const inputImage = { type: "input_image", image_url: `data:image/png;base64,${data}` };
const piImage = { type: "image", data, mimeType: "image/png" };
test.each([
  [
    "Claude Code",
    LOG.map((message, at) => ({
      type: message.role,
      uuid: `u${at}`,
      parentUuid: at ? `u${at - 1}` : null,
      message: { id: `m${at}`, ...message },
    })),
  ],
  [
    "Codex",
    [
      { type: "session_meta", payload: {} },
      ...[
        typed("user", [inputImage]),
        { type: "function_call", call_id: "c1", name: "view", arguments: "{}" },
        { type: "function_call_output", call_id: "c1", output: [inputImage] },
      ].map((payload) => ({ type: "response_item", payload })),
    ],
  ],
  [
    "pi",
    [
      { type: "session" },
      ...[
        { role: "user", content: [piImage] },
        { role: "assistant", content: [{ type: "toolCall", id: "c1", name: "view", arguments: {} }] },
        { role: "toolResult", toolCallId: "c1", content: [piImage] },
      ].map((message) => ({ type: "message", message })),
    ],
  ],
])("the images of a log of %s are kept on request", async (_, lines) => {
  const imagesIn = async (keepAttachments) =>
    (await loadConversation(save(lines), { keepAttachments })).messages.flatMap(attachmentsOf);
  expect(await imagesIn(true)).toMatchObject([...attachments, ...attachments]);
  expect(await imagesIn(false)).toEqual([]);
});
