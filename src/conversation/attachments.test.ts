import { expect, test } from "vitest";
import { fromAnthropic, toAnthropic } from "./anthropic-format.js";
import { withPlaceholdersOnly } from "./attachments.js";
import { fromOpenAIChat, toOpenAIChat } from "./chat-format.js";
import { sameMessages } from "./compare.js";
import { imageRuleOf } from "./image-rules.js";
import { user } from "./message.js";
import { png } from "./png.js";
import { fromResponsesItems, toResponsesInput } from "./responses-format.js";
import { countAttachment, countText, countTokens } from "./tokens.js";
import { whyInvalid } from "./tool-pairs.js";
import { Transcript } from "./transcript.js";

const data = png(1000, 1000);
const url = `data:image/png;base64,${data}`;
const image = { mediaType: "image/png", data };
const base64 = (text) => Buffer.from(text).toString("base64");

// The worked examples of the providers' guides, and for the last three rows their stated figures.
test.each([
  ["claude-haiku-4-5", 200, 200, undefined, 64],
  ["claude-haiku-4-5", 1092, 1092, undefined, 1521],
  ["claude-sonnet-4-20250514", 1920, 1080, undefined, 1560],
  ["claude-opus-4-6", 2000, 1500, undefined, 1564],
  ["claude-opus-4-7", 1920, 1080, undefined, 2691],
  ["claude-sonnet-5-5", 3840, 2160, undefined, 4784],
  ["gpt-6-astra", 1024, 1024, "high", 1229],
  ["gpt-6-astra", 2048, 2048, "high", 3000],
  ["gpt-6-astra", 4096, 512, "high", 2458],
  ["gpt-4o", 1024, 1024, "high", 765],
  ["gpt-4o", 2048, 4096, "high", 1105],
  ["gpt-4o", 4096, 8192, "low", 85],
  ["deepseek-flash", 4000, 4000, undefined, 1024],
  ["gemini-3.8-flash", 1920, 1080, undefined, 1120],
])("%s counts %i by %i pixels at detail %s as %i tokens", (model, width, height, detail, tokens) => {
  const attachment = { mediaType: "image/png", data: png(width, height), detail };
  expect(countAttachment(attachment, imageRuleOf(model))).toBe(tokens);
});

test("an image counts by its pixels, a text file by its text, and a PDF by its pages", () => {
  expect(countTokens([{ ...user("Look."), attachments: [image] }]) - countTokens([user("Look.")])).toBe(1296);
  expect(countAttachment({ mediaType: "text/plain", data: base64("Some words.") })).toBe(countText("Some words."));
  const pdf = (pages) =>
    countAttachment({ mediaType: "application/pdf", data: base64(`/Type /Pages ${"/Type /Page ".repeat(pages)}`) });
  expect(pdf(3)).toBe(3 * pdf(1));
});

test("an image that cannot be read counts like one that is given by its address", () => {
  expect(countAttachment({ mediaType: "image/png", data: "AAAA" })).toBe(
    countAttachment({ mediaType: "image/*", url: "https://example.com/a" }),
  );
});

test("each API's parts come back in their order, and the text is what it was before attachments", () => {
  const source = { type: "base64", media_type: "image/png", data };
  const around = (type, part) => [{ type, text: "Before" }, part, { type, text: "After" }];
  const result = { type: "tool_result", tool_use_id: "c", content: around("text", { type: "image", source }) };
  const anthropic = {
    messages: [
      {
        role: "user",
        content: [result, { type: "document", source: { type: "url", url: "https://example.com/a.pdf" } }],
      },
    ],
  };
  const chat = [{ role: "user", content: around("text", { type: "image_url", image_url: { url, detail: "low" } }) }];
  const items = [
    {
      type: "function_call_output",
      call_id: "c",
      output: around("input_text", { type: "input_image", image_url: url }),
    },
  ];

  expect(toAnthropic(fromAnthropic(anthropic))).toEqual(anthropic);
  expect(toOpenAIChat(fromOpenAIChat(chat), { parts: true })).toEqual(chat);
  expect(toResponsesInput(fromResponsesItems(items))).toEqual(items);
  expect(
    [...fromAnthropic(anthropic), ...fromOpenAIChat(chat), ...fromResponsesItems(items)].map(withPlaceholdersOnly),
  ).toStrictEqual([
    { role: "tool", toolCallId: "c", content: "Before\n[image]\nAfter" },
    user("[document]"),
    user("Before\n[image_url]\nAfter"),
    { role: "tool", toolCallId: "c", content: "Before\n[input_image]\nAfter" },
  ]);
});

test("a message that is only an image is valid, is saved, keeps a string as its Chat content, and differs without it", () => {
  const messages = [{ ...user(""), attachments: [image] }];
  expect(whyInvalid(messages)).toBeUndefined();
  expect(Transcript.fromJsonl(new Transcript(messages).toJsonl(), "saved").messages).toEqual(messages);
  expect(toOpenAIChat(messages)[0].content).toBe("");
  expect(fromOpenAIChat(toOpenAIChat(messages))).toEqual(messages);
  expect(sameMessages(messages, [user("")])).toBe(false);
});
