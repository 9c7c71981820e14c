/** How many leading characters two texts share. */
export function commonStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Not `localeCompare`, which differs between machines. */
export function byCodeUnit(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
