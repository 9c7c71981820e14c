/** Tells repeats of a label apart: "nonce", "nonce #2" and so on. */
export function uniqueLabels(): (label: string) => string {
  const counts = new Map<string, number>();
  return (label) => {
    const count = (counts.get(label) ?? 0) + 1;
    counts.set(label, count);
    return count === 1 ? label : `${label} #${count}`;
  };
}
