import { z } from "zod";
import { fromInclusiveInput, promptTokens } from "../models/usage.js";
import type { Request } from "./log.js";
import { tokensSchema as tokens } from "./reading.js";

const detailsSchema = z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish();

const messagesShape = {
  input_tokens: tokens,
  output_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  cache_creation: z.object({ ephemeral_1h_input_tokens: tokens }).nullish(),
};
export const messagesUsageSchema = z.object(messagesShape);

/** The `usage` of a Messages, Chat Completions or Responses reply. */
export const apiUsageSchema = z.object({
  ...messagesShape,
  input_tokens_details: detailsSchema,
  prompt_tokens: tokens,
  completion_tokens: tokens,
  prompt_tokens_details: detailsSchema,
  prompt_cache_hit_tokens: tokens,
  cached_tokens: tokens,
  cost: tokens,
});

export function toRequest(
  logged: z.infer<typeof apiUsageSchema> | null | undefined,
  model: string,
  at: number | undefined,
): Request | undefined {
  if (!logged) return undefined;
  const details = logged.prompt_tokens_details ?? logged.input_tokens_details;
  const read =
    details?.cached_tokens ?? logged.prompt_cache_hit_tokens ?? logged.cached_tokens ?? logged.cache_read_input_tokens;
  const cacheWrite = details?.cache_write_tokens ?? logged.cache_creation_input_tokens ?? 0;
  const input = logged.prompt_tokens ?? logged.input_tokens ?? 0;
  const output = logged.completion_tokens ?? logged.output_tokens ?? 0;
  // Only Anthropic's input figure leaves out the cached tokens.
  const usage =
    details || logged.prompt_tokens != null
      ? fromInclusiveInput(input, read ?? 0, cacheWrite, output)
      : { uncachedInput: input, cacheRead: read ?? 0, cacheWrite, output };
  if (promptTokens(usage) + output === 0) return undefined;
  const longWrite = Math.min(cacheWrite, logged.cache_creation?.ephemeral_1h_input_tokens ?? 0);
  const cost = logged.cost ?? undefined;
  return { model, at, usage, longWrite, cacheUnreported: read == null, cost };
}
