/**
 * `overflow` and `refused` are a provider's answer to the request, and say something about the code under test.
 * The other kinds are faults: the run broke.
 */
export type ModelErrorKind =
  "overflow" | "refused" | "auth" | "quota" | "unavailable" | "incomplete" | "budget" | "fixture-miss";

/** A model call that gave no reply, by kind, whatever the provider. */
export class ModelError extends Error {
  override readonly name: string = "ModelError";
  readonly kind: ModelErrorKind;

  constructor(kind: ModelErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function isOverflow(error: unknown): error is ModelError {
  return error instanceof ModelError && error.kind === "overflow";
}

export function isFault(error: unknown): error is ModelError {
  return error instanceof ModelError && error.kind !== "overflow" && error.kind !== "refused";
}

const OVERFLOW =
  /context_length_exceeded|exceed_context_size|request_too_large|prompt (is )?too long|maximum context length|exceeds the (context window|maximum number of tokens)|exceeded model token limit|Input tokens exceed/i;
const QUOTA = /insufficient_quota|credit_balance_exhausted|billing_error|credit balance is too low/i;
const REFUSED = /invalid_request_error|System message must be at the beginning/i;

/** `status` is absent for an error inside a 200 stream. `body` is searched whole, since envelopes differ. */
export function classifyError(status: number | undefined, body: string): ModelErrorKind {
  if (status === 402 || QUOTA.test(body)) return "quota";
  if (status === 408 || status === 409 || status === 429) return "unavailable";
  if (status === 413 || OVERFLOW.test(body)) return "overflow";
  if (status === 401 || status === 403) return "auth";
  if (status === 400 || status === 422 || (status !== 404 && REFUSED.test(body))) return "refused";
  return "unavailable";
}
