import type { Api } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import { parseJson } from "./body.js";
import { type DecodedRequest, decodeRequest } from "./decode.js";
import { encodeError } from "./encode.js";

const COUNTING: [suffix: string, api: Api][] = [
  ["/messages/count_tokens", "messages"],
  ["/responses/input_tokens", "responses"],
];
const MODELS = /\/models(?:\/(.+))?$/;

export interface SideRoutes {
  models: readonly string[];
  count(decoded: DecodedRequest): number;
}

/** In the fields of both Anthropic's and OpenAI's lists. */
function modelEntry(id: string): object {
  const anthropic = { type: "model", display_name: id, created_at: new Date(0).toISOString() };
  return { id, ...anthropic, object: "model", created: 0, owned_by: "foldcheck" };
}

/** Answers what clients ask beside their model calls: a count of tokens, or the list of models. Else gives nothing. */
export function answerSideRoute({ method, url }: Request, text: string, routes: SideRoutes): Response | undefined {
  const { pathname } = new URL(url);
  const [listed, name] = (method === "GET" && MODELS.exec(pathname)) || [];
  if (name) return Response.json(modelEntry(name));
  if (listed) {
    const { models } = routes;
    const page = { has_more: false, first_id: models[0], last_id: models.at(-1) };
    return Response.json({ object: "list", data: models.map(modelEntry), ...page });
  }
  const api = method === "POST" && COUNTING.find(([suffix]) => pathname.endsWith(suffix))?.[1];
  if (!api) return undefined;
  try {
    const input_tokens = routes.count(decodeRequest(api, parseJson(text)));
    return Response.json({ ...(api === "responses" && { object: "response.input_tokens" }), input_tokens });
  } catch (error) {
    if (error instanceof InputError) return encodeError(api, { status: 400, message: messageOf(error) });
    throw error;
  }
}
