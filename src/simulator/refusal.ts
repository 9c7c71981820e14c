import type { Profile } from "../models/profile.js";
import type { DecodedRequest } from "../wire/decode.js";
import type { WireError } from "../wire/encode.js";

/** The mode in which a model that reasons thinks first, whatever that leaves of the output budget. */
export interface LongThinking {
  /** For each call. Default what an estimate assumes of the call's level. */
  tokens?: number;
  /** Claude refuses a prompt that quotes reasoning. */
  refusesQuotes?: boolean;
}

/** A request as it arrived, with the profile of the model that it names. */
export interface Arrival extends DecodedRequest {
  profile: Profile;
  headers: Headers;
  /** Whether it asks for the provider's own summary. */
  compacts: boolean;
  thinking?: LongThinking;
}

/** The provider would answer this request with an error. */
export class Refusal extends Error {
  readonly error: WireError;

  constructor(message: string, fields: Partial<WireError> = {}) {
    super(message);
    this.error = { status: 400, message, ...fields };
  }
}

export function refuseIf(wrong: unknown, message: string, fields?: Partial<WireError>): void {
  if (wrong) throw new Refusal(message, fields);
}

/** Refuses a prompt that does not fit the window, in the provider's words. */
export function checkWindow({ api, profile }: Arrival, prompt: number, output: number): void {
  const { window, dialect, outputInWindow } = profile;
  const asked = prompt + (outputInWindow ? output : 0);
  if (asked <= window) return;
  if (dialect === "anthropic") throw new Refusal(`prompt is too long: ${prompt} tokens > ${window} maximum`);
  if (dialect === "local") {
    const message = `request (${prompt} tokens) exceeds the available context size (${window} tokens)`;
    throw new Refusal(message, { type: "exceed_context_size_error" });
  }
  if (dialect !== "openai") {
    const split = `(${prompt} in the messages, ${asked - prompt} in the completion)`;
    const message = `This model's maximum context length is ${window} tokens. However, you requested ${asked} tokens ${split}.`;
    throw new Refusal(message, api === "messages" ? {} : { code: "invalid_request_error" });
  }
  const code = "context_length_exceeded";
  if (api === "responses")
    throw new Refusal("Your input exceeds the context window of this model.", { code, param: "input" });
  const message = `Input tokens exceed the configured limit of ${window} tokens. Your messages resulted in ${prompt} tokens.`;
  throw new Refusal(message, { code, param: "messages" });
}
