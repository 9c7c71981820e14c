/** Groups in order of first appearance. No group is empty. */
export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function distinct<Item>(items: readonly Item[]): Item[] {
  return [...new Set(items)];
}

/** "dropped ×3, unused". */
export function tally(labels: readonly string[]): string {
  return [...groupBy(labels, (label) => label)]
    .map(([label, { length }]) => (length > 1 ? `${label} ×${length}` : label))
    .join(", ");
}
