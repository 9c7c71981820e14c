import { z } from "zod";
import { profileOverridesSchema } from "./profile.js";

const headerNameSchema = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "not a header's name");
export const headersSchema = z.record(
  headerNameSchema,
  z.string("a header's value is missing").regex(/^[\t\x20-\x7e]*$/, "a header's value must be one line of ASCII"),
);

const providerSchema = z.strictObject({
  baseUrl: z.url().optional(),
  defaults: profileOverridesSchema.optional(),
  /** For every request. `NAME_HEADERS` adds to them. */
  headers: headersSchema.optional(),
  /** The header that takes the bare key, in place of `Authorization: Bearer`. */
  keyHeader: headerNameSchema.optional(),
  /** A module, relative to the project's root, whose default export is called in place of `fetch`. */
  fetch: z
    .string("give the path of a module whose default export is the function, since the evals run in another process")
    .optional(),
});

export const modelConfigSchema = z.strictObject({
  /** More endpoints, by the name that `MODELS` uses for them. The key is read from `NAME_API_KEY`. */
  providers: z.record(z.string(), providerSchema).optional(),
  /** New models, or changes to known ones, by `provider/model`. */
  models: z.record(z.string(), profileOverridesSchema).optional(),
});

/** A user's additions to the table of models. */
export type ModelConfig = z.infer<typeof modelConfigSchema>;
