/*
 * A presentation repeats much of its result: summaries, folds, probes. In the file, each such part is written once, in
 * the result, and the presentation has `{ "$ref": [...] }` with the path to it.
 */

/** A shorter part takes less room than its reference, and is easier to read. */
const SHORTEST = 300;

type Path = (string | number)[];

function childrenOf(value: unknown): [string | number, unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

function mapChildren(value: unknown, change: (child: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(change);
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, change(child)]));
}

/** The same text for equal values, whatever the order of their keys. */
function canonical(value: unknown, each: (text: string, path: Path) => void = () => {}, path: Path = []): string {
  const parts = childrenOf(value)
    .filter(([, child]) => child !== undefined)
    .map(([key, child]) => `${JSON.stringify(key)}:${canonical(child, each, [...path, key])}`);
  const text = typeof value === "object" && value !== null ? `{${parts.sort().join()}}` : (JSON.stringify(value) ?? "");
  each(text, path);
  return text;
}

/** `value`, with each long part that `source` also holds replaced by a reference. */
export function withReferences(value: unknown, source: unknown): unknown {
  const paths = new Map<string, Path>();
  canonical(source, (text, path) => {
    if (text.length >= SHORTEST && !paths.has(text)) paths.set(text, path);
  });
  const replace = (part: unknown): unknown => {
    const text = canonical(part);
    if (text.length < SHORTEST) return part;
    const $ref = paths.get(text);
    return $ref ? { $ref } : mapChildren(part, replace);
  };
  return replace(value);
}

/** A reference that leads nowhere gives undefined, which the caller's schema then reports. */
export function withoutReferences(value: unknown, source: unknown): unknown {
  const path: unknown = Object(value).$ref;
  if (!Array.isArray(path)) return mapChildren(value, (child) => withoutReferences(child, source));
  return path.reduce((part, key) => Object(part)[key], source);
}
