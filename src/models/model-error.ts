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

/** A reply that the checks break off on purpose. A client that asked for a stream gets `text` before it ends. */
export class BrokenStream extends ModelError {
  readonly text: string;
  /** The stream is closed as a good one is, or has an error event, or its connection is dropped. */
  readonly ending: "closed" | "error" | "dropped";

  constructor(text: string, ending: BrokenStream["ending"]) {
    super("incomplete", "The server had an error in the middle of its reply.");
    this.text = text;
    this.ending = ending;
  }
}

export function isOverflow(error: unknown): error is ModelError {
  return error instanceof ModelError && error.kind === "overflow";
}

export function isFault(error: unknown): error is ModelError {
  return error instanceof ModelError && error.kind !== "overflow" && error.kind !== "refused";
}
