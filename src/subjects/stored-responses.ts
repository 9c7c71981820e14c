import type { AssistantMessage, JsonObject } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { type DecodedRequest, decodeRequest } from "../wire/decode.js";
import { digest } from "../wire/digest.js";
import { responsesOutput } from "../wire/responses-reply.js";

/** The Responses calls of one fold, for a client that goes on from one with `previous_response_id`. */
export class StoredResponses {
  readonly #items = new Map<string, JsonObject[]>();

  /** The request with the earlier turns before its own. As at OpenAI, `instructions` do not carry over. */
  continued(decoded: DecodedRequest): DecodedRequest {
    if (decoded.api !== "responses") return decoded;
    const { previous_response_id: previous, messages, ...fields } = decoded.body;
    if (fields.conversation) throw new InputError("The gateway keeps no `conversation`. Send its items as input.");
    if (!previous) return decoded;
    const earlier = this.#items.get(String(previous));
    if (!earlier) throw new InputError("previous_response_id names no response of this fold. Send its items as input.");
    return decodeRequest("responses", { ...fields, input: [...earlier, ...messages] });
  }

  /** Gives the stem of the response's id, which depends on the exchange alone, so that a replay gives the same. */
  keep({ body }: DecodedRequest, reply: AssistantMessage): string {
    const id = digest(JSON.stringify([body.messages, reply]));
    this.#items.set(`resp_${id}`, [...body.messages, ...responsesOutput(reply, id)]);
    return id;
  }
}
