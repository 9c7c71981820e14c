/** How a JSON value is broken into lines: to this depth, or field by field. A field that is not named takes one line. */
export type LineBreaks = number | { readonly [field: string]: LineBreaks };

/** JSON with a line for each thing that a reviewer would count as one. */
export function layOut(value: unknown, breaks: LineBreaks, indent = ""): string {
  if (breaks === 0 || typeof value !== "object" || value === null) return JSON.stringify(value);
  const list = Array.isArray(value);
  const lines = Object.entries(value)
    .filter(([, item]) => list || item !== undefined)
    .map(([key, item]) => {
      const inner = typeof breaks === "number" ? breaks - 1 : (breaks[key] ?? 0);
      return `${indent} ${list ? "" : `${JSON.stringify(key)}: `}${layOut(item ?? null, inner, `${indent} `)}`;
    });
  const [open, close] = list ? "[]" : "{}";
  return lines.length === 0 ? `${open}${close}` : `${open}\n${lines.join(",\n")}\n${indent}${close}`;
}
