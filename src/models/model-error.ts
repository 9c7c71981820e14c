/**
 * `overflow` and `refused` are a provider's answer to the request, and say something about the code under test.
 * The other kinds are faults: the run broke.
 */
export type ModelErrorKind =
  | "overflow"
  | "refused"
  | "auth"
  | "quota"
  | "unavailable"
  | "incomplete"
  | "budget"
  | "disk"
  | "fixture-miss"
  | "setting";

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
