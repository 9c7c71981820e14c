import { html } from "hono/html";
import { type Answer, isScored, type ProbeOutcome } from "../../probes/outcome.js";
import type { Drill } from "../../scenarios/blocks.js";
import type { FoldRow } from "../../scenarios/result.js";
import { lineDiff } from "../../text/diff.js";
import { oneLine, plural, safeText } from "../../text/format.js";
import { deathOf, isLost } from "../sections/losses.js";
import type { Html } from "./page.js";

export function diffHtml(diff: string): Html {
  const lines = safeText(diff)
    .split("\n")
    .map((line) => {
      if (line.startsWith("+")) return html`<ins>${line}</ins>`;
      return line.startsWith("-") ? html`<del>${line}</del>` : html`<div>${line}</div>`;
    });
  return html`<pre>${lines}</pre>`;
}

function isBad(outcome: ProbeOutcome): boolean {
  return isLost(outcome) || outcome.status === "invented";
}

/** The class of a verdict's colour: all kept, none kept or some. Nothing scored has no colour. */
function toneOf(outcomes: readonly ProbeOutcome[]): string {
  const judged = outcomes.filter((outcome) => isScored(outcome) || outcome.status.endsWith("invented"));
  if (judged.length === 0) return "";
  if (judged.every(isBad)) return "fail";
  return judged.some(isBad) ? "inconclusive" : "pass";
}

function answerHtml(context: string, answer: Answer | null): Html {
  const said = answer ? html`<b>${answer.grade}</b>  ${safeText(answer.text)}` : "not asked";
  return html`<dt>${context}</dt><dd>${said}</dd>`;
}

function summaryDiff(before: FoldRow | undefined, after: FoldRow): Html {
  if (after.summary.trim() === "" && !before?.summary.trim())
    return html`<p class="muted">This fold wrote no summary.</p>`;
  const diff = lineDiff(before?.summary ?? "", after.summary, Number.MAX_SAFE_INTEGER);
  if (diff !== "") return diffHtml(diff);
  return html`<p class="muted">The summary did not change.</p><pre>${safeText(after.summary)}</pre>`;
}

/** Collects the dialogs that a page's cells open. A fold's diff is stored once, however many facts died in it. */
export class Drills {
  private readonly dialogs: Html[] = [];
  private readonly diffs = new Map<FoldRow, { id: string; body: Html }>();

  button(text: string, drill: Drill): Html {
    const id = `probes-${this.dialogs.length}`;
    const probes = drill.outcomes
      .toSorted((a, b) => Number(isBad(b)) - Number(isBad(a)))
      .map((outcome) => this.probeHtml(outcome, drill.foldsOf(outcome.trial)));
    const title = oneLine(drill.title);
    this.dialogs.push(
      html`<dialog id="${id}" aria-label="${title}"><form method="dialog"><button>Close</button></form><h3>${title}</h3>${probes}</dialog>\n`,
    );
    // The colour speaks of the same facts as the text does, which leaves out the tail.
    const tone = toneOf(drill.outcomes.filter(({ place }) => place !== "tail"));
    return html`<button class="${tone}" data-opens="${id}" aria-haspopup="dialog" title="${title}">${oneLine(text)}</button>`;
  }

  /** Call after the last button. */
  toHtml(): Html {
    const diffs = [...this.diffs.values()].map(({ id, body }) => html`<template id="${id}">${body}</template>\n`);
    return html`${this.dialogs}${diffs}`;
  }

  private probeHtml(outcome: ProbeOutcome, folds: readonly FoldRow[]): Html {
    const { trial, status, place, age, planted, question, accept } = outcome;
    const fate = isLost(outcome) ? `lost: ${deathOf(outcome)}` : status;
    const where = { tail: ", still in the tail", folded: `, ${plural(age, "fold")} old`, nowhere: "" }[place];
    return html`<article><h4><span class="badge ${toneOf([outcome])}">${fate}</span> ${oneLine(outcome.class)}, trial ${trial}${where}</h4><dl>
<dt>Planted</dt><dd>${safeText(planted.join("\n")) || "nothing"}</dd><dt>Question</dt><dd>${safeText(question)}</dd>
<dt>Right answer</dt><dd>${safeText(accept.join(", ")) || "that it was never stated"}</dd>
${answerHtml("Compacted", outcome.compacted)}${answerHtml("Full history", outcome.control)}${answerHtml("No history", outcome.noHistory)}
</dl>${this.diffSlot(outcome, folds)}</article>`;
  }

  private diffSlot(outcome: ProbeOutcome, folds: readonly FoldRow[]): Html | undefined {
    const diedAt = outcome.death?.fold;
    const index = folds.findIndex(({ fold }) => fold === (diedAt ?? outcome.fold));
    const row = folds[index];
    if (!row) return undefined;
    const diff = this.diffs.get(row) ?? { id: `diff-${this.diffs.size}`, body: summaryDiff(folds[index - 1], row) };
    this.diffs.set(row, diff);
    const title = `Summary diff at fold ${row.fold}, ${typeof diedAt === "number" ? "where the fact died" : "after which it was asked"}`;
    return html`<details${isLost(outcome) && " open"}><summary>${title}</summary><div data-shows="${diff.id}"></div></details>`;
  }
}
