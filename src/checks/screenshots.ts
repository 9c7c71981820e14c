import { attachmentsOf } from "../conversation/attachments.js";
import { fullTextOf, type Message } from "../conversation/message.js";
import { png } from "../conversation/png.js";
import { countAttachment, countTokens } from "../conversation/tokens.js";
import { sum } from "../stats/sum.js";
import type { Fault } from "./check.js";
import { type Storyline, times } from "./conversations.js";
import type { CheckedFold } from "./record.js";

/** The text that goes with one screenshot: a call, a short result and a share of the talk. */
const TEXT_TOKENS = 80;
/** About what a screen of 1,280 by 800 pixels costs. */
const MOST_TOKENS = 1300;
const PATCH_PIXELS = 28;
/** A real screenshot has many more. This is enough for an estimate by length to come out too high, as it would then. */
const BYTES_PER_TOKEN = 5;
/** This much of an image's base64 cannot stand in a prompt by chance. */
const TELLING_CHARACTERS = 100;

/** Short texts, and a screenshot in each result. */
export const screenshots: Storyline = (writer, tokens, turns) => {
  const count = Math.max(turns * 2, Math.ceil(tokens / MOST_TOKENS));
  const side = Math.ceil(Math.sqrt(tokens / count - TEXT_TOKENS)) * PATCH_PIXELS;
  const noiseBytes = Math.ceil((tokens / count) * BYTES_PER_TOKEN);
  return times(count, (seed) => {
    const asked = seed % 4 === 0 ? [writer.user()] : [];
    const [call, ...results] = writer.round({ results: [0] });
    const attachments = [{ mediaType: "image/png", data: png(side, side, { noiseBytes, seed }) }];
    const answered = seed % 4 === 3 ? [writer.assistant()] : [];
    return [...asked, call, ...results.map((result) => ({ ...result, attachments })), ...answered];
  });
};

export function isMostlyImages(messages: readonly Message[]): boolean {
  const images = sum(messages.flatMap(attachmentsOf).map((attachment) => countAttachment(attachment)));
  return images > 0 && images > countTokens(messages) / 2;
}

export const IMAGE_COUNT_ADVICE =
  "Count an image by its pixels, as the provider does, and remove old images when you shorten or summarise their messages.";

export function base64AsText({ before, calls }: CheckedFold): Fault | undefined {
  const shown = calls.flatMap(({ request }) => request.messages.map(fullTextOf)).join("");
  // The first characters are a header that every PNG shares.
  const isShown = (data = ""): boolean =>
    data.length > 2 * TELLING_CHARACTERS && shown.includes(data.slice(TELLING_CHARACTERS, 2 * TELLING_CHARACTERS));
  const index = before.findIndex((message) => attachmentsOf(message).some(({ data }) => isShown(data)));
  if (index === -1) return undefined;
  return {
    seen: `The summariser was sent the base64 of the image in message ${index} as text. A model cannot see an image that way, and pays for every character.`,
    advice: "Send an image as an image, or leave it out and name it in its place.",
  };
}
