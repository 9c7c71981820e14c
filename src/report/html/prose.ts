import { html } from "hono/html";
import { oneLine } from "../../text/format.js";
import { GLOSSARY } from "../glossary.js";

/** What Hono's `html` tag returns. The tag escapes every string put into it. */
export type Html = ReturnType<typeof html>;

const TERMS = Object.keys(GLOSSARY);
/** Nearly every sentence holds these two, so marking them would only clutter the page. */
const UNMARKED = ["compaction", "compactor"];
const MARKED = new RegExp(
  `(\`[^\`]+\`|(?<![\\w/.-])(?:${TERMS.filter((term) => !UNMARKED.includes(term)).join("|")})(?:e?s)?(?![\\w/-]|\\.\\w))`,
  "i",
);

function idOf(term: string): string {
  return `term-${TERMS.indexOf(term)}`;
}

/** A sentence of the report. Text in backticks is code, and a glossary word opens its definition at its first use. */
export function prose(text: string): Html {
  const seen = new Set<string>();
  const pieces = oneLine(text)
    .split(MARKED)
    .map((piece, index) => {
      if (index % 2 === 0) return piece;
      if (piece.startsWith("`")) return html`<code>${piece.slice(1, -1)}</code>`;
      const term = TERMS.find((name) => piece.toLowerCase().startsWith(name));
      if (!term || seen.has(term)) return piece;
      seen.add(term);
      // The glossary serves the keyboard, which would otherwise stop at every one of these.
      return html`<button class="term" tabindex="-1" popovertarget="${idOf(term)}">${piece}</button>`;
    });
  return html`${pieces}`;
}

export function glossaryHtml(): Html {
  const entries = Object.entries(GLOSSARY);
  return html`<details class="card" id="glossary"><summary><h2>Glossary</h2></summary>
<dl>${entries.map(([term, meaning]) => html`<dt>${term}</dt><dd>${meaning}</dd>`)}</dl></details>
${entries.map(([term, meaning]) => html`<div popover id="${idOf(term)}"><b>${term}</b>: ${meaning}</div>\n`)}`;
}
