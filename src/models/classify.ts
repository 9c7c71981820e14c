import ms, { type StringValue } from "ms";
import { ModelError, type ModelErrorKind } from "./model-error.js";

const OVERFLOW =
  /context_length_exceeded|exceed_context_size|ContextWindowExceeded|request_too_large|(prompt|input) (is )?too long|maximum context length|exceeds the (context window|maximum number of tokens)|exceeded model token limit|Input tokens exceed/i;
const QUOTA =
  /insufficient_quota|credit_balance_exhausted|billing_error|credit balance is too low|enforced_spend_limit_reached|reached your (specified )?(workspace )?API usage limits|budget_exceeded|organization_on_hold/i;
/** Gemini turns a bad key away with a 400. */
const AUTH =
  /authentication_error|permission_error|invalid_api_key|API_KEY_INVALID|API key not valid|pass a valid API key/i;
/** Anthropic answers 400 when a key that is linked to a person comes without a workspace. */
export const NEEDS_WORKSPACE = /anthropic-workspace-id is required/i;
const UNKNOWN_MODEL =
  /model_not_found|DeploymentNotFound|not a valid model ID|Invalid model name|Model Not Exist|model identifier is invalid/i;
const REFUSED = /invalid_request_error|invalid_prompt|content_policy|System message must be at the beginning/i;
const RATE_LIMIT = /rate_limit/;
/** Gateways put the upstream's status in the body. */
const INNER_STATUS = /"code":\s*"?([45]\d\d)\b/;
const WAIT = /(?:try again|retry) in ((?:[\d.]+ ?(?:ms|s|m))+)/i;

/** An error as a provider sent it. */
export class ProviderError extends ModelError {
  /** The same request may well succeed later. */
  readonly transient: boolean;
  /** Whether the model may have run, and been billed. */
  readonly mayBeBilled: boolean;
  readonly unknownModel: boolean;
  /** How long its text asks to wait. */
  readonly waitMs: number | undefined;

  /** `status` is absent for an error inside a 200. `body` is searched whole, since envelopes differ. */
  constructor(status: number | undefined, body: string, kind = classify(status ?? innerStatus(body), body)) {
    super(kind, status === undefined ? body : `HTTP ${status} ${body}`);
    const code = status ?? innerStatus(body);
    this.unknownModel = kind === "unavailable" && (code === 404 || UNKNOWN_MODEL.test(body));
    this.transient = kind === "unavailable" && !this.unknownModel;
    this.mayBeBilled = (this.transient && code !== 429) || (kind === "refused" && status === undefined);
    const parts = WAIT.exec(body)?.[1]?.match(/[\d.]+ ?[a-z]+/gi);
    this.waitMs = parts?.reduce((sum, part) => sum + ms(part as StringValue), 0) || undefined;
  }
}

function innerStatus(body: string): number | undefined {
  return Number(INNER_STATUS.exec(body)?.[1]) || (RATE_LIMIT.test(body) ? 429 : undefined);
}

function classify(status: number | undefined, body: string): ModelErrorKind {
  if (status === 402 || QUOTA.test(body)) return "quota";
  if (status === 408 || status === 409 || status === 429) return "unavailable";
  if (status === 413 || OVERFLOW.test(body)) return "overflow";
  if (status === 401 || status === 403 || AUTH.test(body) || NEEDS_WORKSPACE.test(body)) return "auth";
  if (status === 404 || UNKNOWN_MODEL.test(body)) return "unavailable";
  return status === 400 || status === 422 || REFUSED.test(body) ? "refused" : "unavailable";
}
