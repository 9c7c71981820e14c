// Keyed by the fold's signal, which passes through any wrapper that a user puts around a compactor.
const collectors = new WeakMap<AbortSignal, string[]>();

export function collectWarnings(signal: AbortSignal, warnings: string[]): void {
  collectors.set(signal, warnings);
}

/** Adds a warning to the report of the fold that owns `signal`. */
export function warn(signal: AbortSignal, warning: string): void {
  collectors.get(signal)?.push(warning);
}
