import { createHash } from "node:crypto";
import { win32 } from "node:path";
import { z } from "zod";
import type { Endpoint } from "./endpoint.js";
import { type Fetch, SIMULATED_HEADER } from "./model.js";
import { ModelError } from "./model-error.js";

const TIMEOUT_MS = 30_000;

export interface LocalServer {
  /** Its name and version, for the fixture. */
  description: string;
  /** Its weights, template and sampling, so that a recording can be made again. */
  setup?: string;
  /** It is `foldcheck serve`, so what it says is no model's. */
  simulated: boolean;
  /** For every request to it. */
  headers: Record<string, string>;
  evictCache(model: string): Promise<boolean>;
}

const SAMPLING = ["temperature", "top_k", "top_p", "min_p", "repeat_penalty", "seed"];
const propsSchema = z.object({
  model_path: z.string(),
  model_ftype: z.string().optional(),
  chat_template: z.string(),
  default_generation_settings: z.object({ n_ctx: z.number(), params: z.looseObject({}) }),
});

/** Of the path of the weights, only the name of the file is kept. */
function describeSetup(props: unknown): string | undefined {
  const known = propsSchema.safeParse(props).data;
  if (!known) return undefined;
  const { n_ctx: context, params } = known.default_generation_settings;
  const template = createHash("sha256").update(known.chat_template.trim()).digest("hex").slice(0, 12);
  const sampling = SAMPLING.flatMap((name) =>
    typeof params[name] === "number" ? [`${name} ${Number(params[name].toFixed(4))}`] : [],
  );
  return `${win32.basename(known.model_path)}${known.model_ftype ? ` (${known.model_ftype})` : ""}, context ${context}, template SHA-256 ${template}, ${sampling.join(", ")}`;
}

/** Finds out what serves a local model, by the routes that only llama.cpp and Ollama have. */
export async function identifyLocalServer(endpoint: Endpoint, fetch: Fetch): Promise<LocalServer> {
  const root = endpoint.baseUrl.replace(/\/v1$/, "");
  let simulated = false;
  async function ask(path: string, body?: object): Promise<Record<string, unknown> | undefined> {
    const response = await fetch(root + path, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${endpoint.apiKey}`, ...endpoint.headers, connection: "close" },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => undefined);
    simulated ||= response?.headers.has(SIMULATED_HEADER) ?? false;
    const json = await response?.json().catch(() => undefined);
    return response?.ok ? (json as Record<string, unknown>) : undefined;
  }

  const props = await ask("/props");
  if (typeof props?.build_info === "string") {
    const slots = Array.from({ length: Number(props.total_slots ?? 1) }, (_, slot) => slot);
    return {
      description: `llama.cpp ${props.build_info}`,
      setup: describeSetup(props),
      simulated,
      // On a kept connection, one back-to-back call in ten fails with "other side closed".
      headers: { connection: "close" },
      async evictCache() {
        const erased = await Promise.all(slots.map((slot) => ask(`/slots/${slot}?action=erase`, {})));
        if (erased.every(Boolean)) return true;
        throw new ModelError(
          "unavailable",
          "llama-server refused to erase its cache. Start it with -np 1 --cache-ram 0 --slot-save-path DIR.",
        );
      },
    };
  }
  const version = (await ask("/api/version"))?.version;
  if (typeof version !== "string")
    return { description: "an unidentified local server", simulated, headers: {}, evictCache: async () => false };
  return {
    description: `Ollama ${version}`,
    simulated,
    headers: {},
    evictCache: async (model) => (await ask("/api/generate", { model, keep_alive: 0 })) !== undefined,
  };
}
