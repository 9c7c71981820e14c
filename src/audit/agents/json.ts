/** JSON on one line, spaced as people write it. */
export function spacedJson(value: object): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, " ");
}
