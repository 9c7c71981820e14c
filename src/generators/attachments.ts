import { withPlaceholdersOnly } from "../conversation/attachments.js";
import { type Model, wrapModel } from "../models/model.js";
import type { ScenarioGenerator } from "./generator.js";

/** The model, sent what the generator's release would have sent it for an image or a file. */
export function withAttachmentsOf({ sendsAttachments }: ScenarioGenerator, model: Model): Model {
  if (sendsAttachments) return model;
  return wrapModel(model, (request, send) =>
    send({ ...request, messages: request.messages.map(withPlaceholdersOnly) }),
  );
}
