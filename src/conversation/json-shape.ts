function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text[end - 1 - escapes] === "\\") escapes++;
    if (escapes % 2 === 0) return end;
  }
  return text.length;
}

function count(text: string, character: string, most: number): number {
  let found = 0;
  for (let at = text.indexOf(character); at !== -1 && found <= most; at = text.indexOf(character, at + 1)) found++;
  return found;
}

/**
 * Which limit a JSON text is past: that on its depth, or that on its number of lists and objects. It is read from the
 * text, since parsing megabytes of brackets would take the memory that the limits are there to save.
 */
export function shapeOverLimit(
  json: string,
  { nesting, containers = Number.POSITIVE_INFINITY }: { nesting: number; containers?: number },
): "nesting" | "containers" | undefined {
  if (json.length <= nesting || count(json, "{", nesting) + count(json, "[", nesting) <= nesting) return undefined;
  let depth = 0;
  let opened = 0;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') at = endOfString(json, at);
    else if (character === "}" || character === "]") depth--;
    else if (character === "{" || character === "[") {
      if (++depth > nesting) return "nesting";
      if (++opened > containers) return "containers";
    }
  }
  return undefined;
}
