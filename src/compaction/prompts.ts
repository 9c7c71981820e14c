// Users' fixtures match on these words. A change here needs a new GENERATOR_VERSION (src/replay/fixture.ts),
// with the old words kept for the old one.

export const SUMMARISER_ROLE =
  "You summarise the work of a coding agent, so that it can carry on from your summary alone.";

/** The heading that an in-context summary is asked to start with. */
export const SUMMARY_HEADING = "## Summary";

const WHAT_TO_KEEP =
  "Keep the task, the user's rules, decisions, progress, failures, file paths and next steps. " +
  "Copy names and ids exactly. Where an instruction was changed, give only the new one.";

/** Well under the budget, since a summary that is cut off fails the fold, and reasoning shares the budget. */
function lengthLimit(budget: number, wordsPerToken = 0.3): string {
  return `Use at most ${Math.max(10, Math.round((budget * wordsPerToken) / 10) * 10)} words.`;
}

function tagged(tag: string, text: string): string {
  return `<${tag}>\n${text.trimEnd()}\n</${tag}>\n\n`;
}

export interface SliceTask {
  text: string;
  index: number;
  count: number;
  budget: number;
}

function sliceBlock({ text, index, count }: SliceTask): string {
  return `Part ${index + 1} of ${count} of the conversation:\n${tagged("conversation", text)}`;
}

function sliceRules({ index, count, budget }: SliceTask): string {
  if (index < count - 1) return `${WHAT_TO_KEEP} ${lengthLimit(budget, 0.25)}`;
  return `This part is the most recent, so cover it in more detail. ${WHAT_TO_KEEP} ${lengthLimit(budget, 0.35)}`;
}

export function wholePrompt(text: string, budget: number): string {
  return `${tagged("conversation", text)}Summarise this conversation as a handoff. ${WHAT_TO_KEEP} ${lengthLimit(budget)}`;
}

export function slicePrompt(task: SliceTask): string {
  return `${sliceBlock(task)}Summarise this part. ${sliceRules(task)}`;
}

export function additionPrompt(notes: string, task: SliceTask): string {
  return `${tagged("earlier_summaries", notes)}${sliceBlock(task)}Summarise only what this part adds to the earlier summaries. ${sliceRules(task)}`;
}

export function updatePrompt(summary: string, task: SliceTask): string {
  return `${tagged("summary_so_far", summary)}${sliceBlock(task)}Write one summary that covers both the summary so far and this part. ${sliceRules(task)}`;
}

export function mergePrompt(summaries: readonly string[], budget: number): string {
  const blocks = summaries.map((summary) => tagged("summary", summary)).join("");
  return `${blocks}These summaries follow one conversation in order, the most recent last. Merge them into one. ${WHAT_TO_KEEP} ${lengthLimit(budget)}`;
}

export function inContextPrompt(budget: number): string {
  return `Summarise our conversation so far as a handoff, under the heading "${SUMMARY_HEADING}". Call no tool. ${WHAT_TO_KEEP} ${lengthLimit(budget)}`;
}
