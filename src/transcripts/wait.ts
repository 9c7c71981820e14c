/** A longer gap before a compaction is a user who was away, and not a summary being written. */
const LONGEST_WAIT_SECONDS = 900;

/** How long a compaction took, from two times in milliseconds. */
export function waitBetween(start: number | undefined, end: number | undefined): number | undefined {
  if (start === undefined || end === undefined) return undefined;
  const seconds = (end - start) / 1000;
  return seconds > 0 && seconds <= LONGEST_WAIT_SECONDS ? seconds : undefined;
}
