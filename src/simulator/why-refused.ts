import type { Api } from "../conversation/message.js";
import { InputError } from "../errors.js";
import type { Profile } from "../models/profile.js";
import { decodeRequest } from "../wire/decode.js";
import { EVERY_BETA } from "./anthropic-rules.js";
import { Refusal } from "./refusal.js";
import { checkRules } from "./rules.js";

/**
 * Why the provider of `profile` would refuse a parsed request body, by the simulator's rules. The window and the
 * truth of a signature are not judged. Without `headers`, every beta counts as switched on.
 */
export function whyRefused(api: Api, body: unknown, profile: Profile, headers?: Headers): string | undefined {
  try {
    const decoded = decodeRequest(api, body);
    checkRules({
      ...decoded,
      profile: { ...profile, api },
      headers: headers ?? new Headers({ "anthropic-beta": EVERY_BETA }),
      compacts: api === "messages" && Boolean(decoded.body.compaction),
    });
    return undefined;
  } catch (error) {
    if (error instanceof Refusal || error instanceof InputError) return error.message;
    throw error;
  }
}
