import { type Content, isImage, piecesOf, urlOf } from "./attachments.js";
import type { Api, Attachment, JsonObject } from "./message.js";

function anthropicSource({ mediaType, data, url, fileId = "" }: Attachment): JsonObject {
  if (data === undefined) return url ? { type: "url", url } : { type: "file", file_id: fileId };
  // The only document that Anthropic takes as base64 is a PDF.
  if (!mediaType.startsWith("text/")) return { type: "base64", media_type: mediaType, data };
  return { type: "text", media_type: "text/plain", data: Buffer.from(data, "base64").toString() };
}

function anthropicPart(attachment: Attachment): JsonObject {
  const { name } = attachment;
  const source = anthropicSource(attachment);
  return isImage(attachment) ? { type: "image", source } : { type: "document", source, ...(name && { title: name }) };
}

/** OpenAI refuses a file's bytes without a name. */
function openAIFile(attachment: Attachment): JsonObject {
  const { data, url, fileId = "", name = "file" } = attachment;
  if (data !== undefined) return { filename: name, file_data: urlOf(attachment) ?? "" };
  return url ? { file_url: url } : { file_id: fileId };
}

function chatPart(attachment: Attachment): JsonObject {
  const { mediaType, data, detail } = attachment;
  const url = urlOf(attachment);
  if (isImage(attachment) && url) return { type: "image_url", image_url: { url, ...(detail && { detail }) } };
  if (!mediaType.startsWith("audio/") || !data) return { type: "file", file: openAIFile(attachment) };
  return {
    type: "input_audio",
    input_audio: { data, format: mediaType.slice("audio/".length).replace("mpeg", "mp3") },
  };
}

function responsesPart(attachment: Attachment): JsonObject {
  if (!isImage(attachment)) return { type: "input_file", ...openAIFile(attachment) };
  const { detail, fileId = "" } = attachment;
  const url = urlOf(attachment);
  return { type: "input_image", ...(url ? { image_url: url } : { file_id: fileId }), ...(detail && { detail }) };
}

export const ATTACHMENT_PART = { messages: anthropicPart, chat: chatPart, responses: responsesPart };

/** A message's text and attachments as the content parts of one API. Blank text is left out, since Anthropic refuses it. */
export function wireParts(api: Api, message: Content): JsonObject[] {
  return piecesOf(message).flatMap((piece): JsonObject[] => {
    if (typeof piece !== "string") return [ATTACHMENT_PART[api](piece)];
    return piece.trim() === "" ? [] : [{ type: api === "responses" ? "input_text" : "text", text: piece }];
  });
}
