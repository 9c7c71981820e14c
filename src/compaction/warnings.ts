const TEXTS = {
  "unmetered-summary":
    "The command wrote a summary without calling the gateway. If a model wrote it, those calls are neither metered " +
    "nor replayed: send them to OPENAI_BASE_URL or ANTHROPIC_BASE_URL.",
  "reply-format-not-recorded":
    "This fixture was recorded when the gateway passed on no response format or forced tool. Record it again.",
  "no-json-mode": "The Messages API takes a response format only with a schema, so this one was left out.",
};

export type FoldWarning = keyof typeof TEXTS;

const WARNING = "foldcheck-warning";

/** Reports to the fold that owns `signal`, which a user's wrapper hands on even if it rebuilds the input and output. */
export function warn(signal: AbortSignal, warning: FoldWarning): void {
  signal.dispatchEvent(new CustomEvent(WARNING, { detail: warning }));
}

export function onWarning(signal: AbortSignal, listen: (text: string) => void): void {
  signal.addEventListener(WARNING, (event) => listen(TEXTS[(event as CustomEvent<FoldWarning>).detail]));
}
