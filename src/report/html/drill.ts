import { html } from "hono/html";
import { tookEffect } from "../../compaction/fold.js";
import { ADVICE, deathOf, isLost } from "../../presentation/survival-tables.js";
import { type Answer, inRetention, isScored, type ProbeOutcome } from "../../probes/outcome.js";
import { lineDiff } from "../../text/diff.js";
import { oneLine, plural, safeText } from "../../text/format.js";
import type { FoldRow } from "../../thread/fold-row.js";
import type { DrillCell } from "../blocks.js";
import { type Html, prose } from "./prose.js";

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
  const judged = outcomes.filter((it) => isScored(it) || it.status === "invented" || it.status === "not-invented");
  if (judged.length === 0) return "";
  if (judged.every(isBad)) return "fail";
  return judged.some(isBad) ? "inconclusive" : "pass";
}

const STATUSES: Partial<Record<ProbeOutcome["status"], string>> = {
  retained: "kept",
  recovered: "fetched back",
  "control-missed": "not counted: missed even with the full history",
  guessed: "not counted: guessed with no history",
  unanswered: "not counted: no answer",
  undecided: "not counted: unclear answer",
  "not-invented": "not invented",
};

function answerHtml(context: string, answer: Answer | null): Html {
  const said = answer ? html`<b>${answer.grade}</b>  ${safeText(answer.text)}` : "not asked";
  const calls = answer?.fetched && html`<dt>Fetched with</dt><dd>${safeText(answer.fetched.calls.join("\n"))}</dd>`;
  return html`${calls}<dt>${context}</dt><dd>${said}</dd>`;
}

/** A fold that took no effect has no summary of its own: the last one that did still stands. */
function summaryDiff(earlier: readonly FoldRow[], row: FoldRow): Html {
  const before = earlier.findLast(tookEffect)?.summary ?? "";
  const after = tookEffect(row) ? row.summary : before;
  const diff = lineDiff(before, after, Number.MAX_SAFE_INTEGER);
  if (diff !== "") return diffHtml(diff);
  const why = tookEffect(row) ? "" : `This compaction took no effect (${oneLine(row.error ?? row.outcome, 200)}). `;
  if (after.trim() === "") return html`<p class="muted">${why}There is no summary.</p>`;
  return html`<p class="muted">${why}The summary did not change.</p><pre>${safeText(after)}</pre>`;
}

/** Collects the dialogs that a page's cells open. A probe or a diff is stored once, however many of them show it. */
export class Drills {
  readonly #dialogs: Html[] = [];
  readonly #templates = new Map<FoldRow | ProbeOutcome, { id: string; body: Html }>();

  button({ text, title: rawTitle, trials, outcomes }: DrillCell): Html {
    const id = `probes-${this.#dialogs.length}`;
    const probes = outcomes
      .toSorted((a, b) => Number(isBad(b)) - Number(isBad(a)))
      .map((outcome) => {
        if (outcome.task) return html`<article>${this.#slot(outcome, () => taskHtml(outcome))}</article>`;
        const folds = trials.find(({ trial }) => trial === outcome.trial)?.folds ?? [];
        return html`<article>${this.#slot(outcome, () => probeHtml(outcome))}${this.#diff(outcome, folds)}</article>`;
      });
    const title = oneLine(rawTitle);
    this.#dialogs.push(
      html`<dialog id="${id}" aria-label="${title}"><form method="dialog"><h3>${title}</h3><button>Close</button></form><div class="body" tabindex="-1">${probes}</div></dialog>\n`,
    );
    // The colour speaks of the same probes as the text does: the folded facts, or else what was never said.
    const folded = outcomes.filter(inRetention);
    const tone = toneOf(folded.length > 0 ? folded : outcomes.filter(({ place }) => place === "nowhere"));
    return html`<button class="${tone}" data-opens="${id}" aria-haspopup="dialog" title="${title}">${oneLine(text)}</button>`;
  }

  /** Call after the last button. */
  toHtml(): Html {
    const templates = [...this.#templates.values()].map(
      ({ id, body }) => html`<template id="${id}">${body}</template>\n`,
    );
    return html`${this.#dialogs}${templates}`;
  }

  #slot(subject: FoldRow | ProbeOutcome, render: () => Html): Html {
    const template = this.#templates.get(subject) ?? { id: `part-${this.#templates.size}`, body: render() };
    this.#templates.set(subject, template);
    return html`<div data-shows="${template.id}"></div>`;
  }

  #diff(outcome: ProbeOutcome, folds: readonly FoldRow[]): Html | undefined {
    const diedAt = outcome.death?.fold;
    // Failed attempts of a compactor that triggers itself share the number of the fold that follows them.
    const index = folds.findLastIndex(({ fold }) => fold === (diedAt ?? outcome.fold));
    const row = folds[index];
    if (!row) return undefined;
    const title = `The summary of compaction ${row.fold}, ${typeof diedAt === "number" ? "which lost the fact" : "after which the question was asked"}`;
    const diff = this.#slot(row, () => summaryDiff(folds.slice(0, index), row));
    return html`<details${isLost(outcome) && " open"}><summary>${title}</summary>${diff}</details>`;
  }
}

const TASK_EXCLUSIONS: Partial<Record<ProbeOutcome["status"], string>> = {
  "control-missed": "This task does not count, since the agent failed it even with the full history.",
  guessed: "This task does not count, since the agent finished it with the last request alone.",
  unanswered: "This task does not count, since a reply was cut off. ANSWER_TOKENS gives it more room.",
};

function stepsHtml(context: string, answer: Answer | null): Html {
  return html`<div><p>${context}: <b>${oneLine(answer?.ending ?? "not tried")}</b></p><pre>${safeText(answer?.text || "No step.")}</pre></div>`;
}

function taskHtml(outcome: ProbeOutcome): Html {
  const { trial, probe, status, planted, question, accept, compacted, control, noHistory, task } = outcome;
  const exclusion = TASK_EXCLUSIONS[status];
  return html`<h4><span class="badge ${toneOf([outcome])}">${oneLine(compacted.ending ?? status)}</span> ${oneLine(probe)}, trial ${trial}</h4>
${exclusion && html`<p class="muted">${exclusion}</p>`}
${isLost(outcome) && task?.harm && html`<p class="advice">After compaction, the agent ${oneLine(task.harm)}.</p>`}<dl>
<dt>History</dt><dd>${safeText(planted.join("\n"))}</dd><dt>Last request</dt><dd>${safeText(question)}</dd>
<dt>Right action</dt><dd>${safeText(accept.join(", "))}</dd></dl>
<div class="beside">${stepsHtml("After compaction", compacted)}${stepsHtml("With the full history", control)}</div>
<details><summary>With the last request alone</summary>${stepsHtml("With no history", noHistory)}</details>
<details${isLost(outcome) && " open"}><summary>The last summary</summary><pre>${safeText(task?.summary || "Nothing.")}</pre></details>`;
}

function probeHtml(outcome: ProbeOutcome): Html {
  const { trial, status, place, age, planted, question, accept, death } = outcome;
  const fate = isLost(outcome) ? `lost: ${deathOf(outcome)}` : (STATUSES[status] ?? status);
  const where = { tail: ", still in the latest messages", folded: `, after ${plural(age, "compaction")}`, nowhere: "" }[
    place
  ];
  return html`<h4><span class="badge ${toneOf([outcome])}">${fate}</span> ${oneLine(outcome.class)}, trial ${trial}${where}</h4>
${isLost(outcome) && html`<p class="advice">${prose(ADVICE[death?.cause ?? "unknown"])}</p>`}<dl>
<dt>The fact</dt><dd>${safeText(planted.join("\n")) || "It was never stated."}</dd><dt>Question</dt><dd>${safeText(question)}</dd>
<dt>Right answer</dt><dd>${safeText(accept.join(", ")) || "that it was never stated"}</dd>
${answerHtml("After compaction", outcome.compacted)}${answerHtml("Full history", outcome.control)}${answerHtml("No history", outcome.noHistory)}
</dl>`;
}
