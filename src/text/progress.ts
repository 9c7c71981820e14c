/** The least time between two lines of progress. */
export const PROGRESS_MS = 5000;

/** Passes on the first line at once, and then one every few seconds at most. */
export function throttled(write: (line: string) => void, now = Date.now): (line: string) => void {
  let last = Number.NEGATIVE_INFINITY;
  return (line) => {
    if (now() - last < PROGRESS_MS) return;
    last = now();
    write(line);
  };
}
