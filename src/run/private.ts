import { withoutSecrets } from "../secrets/mask.js";
import { fromRoot } from "./paths.js";
import { fixturePath, type Subject } from "./session.js";
import type { Worker } from "./worker.js";

/** Where a live run puts the text of a user's logs, of which `name` is the first. */
export function logWarning({ mode, root }: Worker, subject: Subject, name: string): string {
  const recorded = ` It also goes into ${fixturePath(subject)}. Read that file and its snapshot before you commit them.`;
  return (
    `Warning: this test can send the text of your logs, starting with ${name}, to ${subject.model}, with any secrets in it. ` +
    `The text is kept in ${fromRoot(root, mode.stateDir)} for RESUME=1.${mode.record ? recorded : ""}`
  );
}

/** Masks, in place, the fields of an error that Vitest prints. */
export function maskError(error: unknown): unknown {
  if (!(error instanceof Error)) return withoutSecrets(error);
  for (const field of ["message", "stack", "actual", "expected", "diff"]) {
    const value: unknown = Reflect.get(error, field);
    const masked = value === undefined ? value : withoutSecrets(value);
    if (masked !== value) Reflect.set(error, field, masked);
  }
  if (error.cause instanceof Error && error.cause !== error) maskError(error.cause);
  return error;
}
