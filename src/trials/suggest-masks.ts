import { commonStart } from "../strings.js";
import { escapePattern, maskerOf } from "./masks.js";

const MOST_MASKS = 5;
/** The words before a value tie its mask to that place. */
const LEAD = /(?:[A-Za-z]\S* ){0,2}$/;

function textOf(body: string): string {
  const texts: string[] = [];
  JSON.parse(body, (_key, value) => (typeof value === "object" ? value : texts.push(String(value))));
  return texts.join("\n");
}

/** A pattern for two runs of letters and digits, if they look like two counts, times or ids. */
function generalise(one: string, other: string): string | undefined {
  const [shape, otherShape] = [one, other].map((run) => run.replace(/\d+/g, "\\d+"));
  const all = (pattern: RegExp): boolean => pattern.test(one) && pattern.test(other);
  if (one !== other && all(/^[\da-f]{4,}$/) && /\d/.test(one + other) && !all(/^\d+$/)) return "[\\da-f]+";
  if (shape === otherShape) return shape;
  return one.length === other.length && all(/^.+[\dA-Z]/) && one.length >= 6 ? "\\w+" : undefined;
}

function maskAtDifference(one: string, other: string): RegExp | undefined {
  const same = one.slice(0, commonStart(one, other)).slice(-200);
  const start = commonStart(one, other) - (/\S*$/.exec(same)?.[0].length ?? 0);
  const [parts = [], otherParts = []] = [one, other].map((text) =>
    /^\S*/.exec(text.slice(start))?.[0].split(/([^A-Za-z\d]+)/),
  );
  const patterns = parts.map((part, index) => {
    const counterpart = otherParts[index] ?? "";
    if (index % 2 === 0) return generalise(part, counterpart);
    return part === counterpart ? escapePattern(part) : undefined;
  });
  if (parts.length !== otherParts.length || patterns.includes(undefined)) return undefined;
  const lead = LEAD.exec(one.slice(Math.max(0, start - 40), start))?.[0] ?? "";
  return new RegExp(escapePattern(/\d|\[masked/.test(lead) ? "" : lead) + patterns.join(""));
}

/** Masks under which two request bodies match, if all that differs looks like a count, a time or an id. */
export function suggestMasks(sent: string, recorded: string): RegExp[] {
  const masks: RegExp[] = [];
  let [one, other] = [textOf(sent), textOf(recorded)];
  while (one !== other) {
    const mask = maskAtDifference(one, other);
    if (!mask || masks.length === MOST_MASKS) return [];
    masks.push(mask);
    [one = "", other = ""] = [one, other].map(maskerOf([mask]));
  }
  return masks;
}
