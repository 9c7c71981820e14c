const WHAT_TO_KEEP =
  "Keep the task, the user's rules, decisions, progress, failures, file paths and next steps. " +
  "Copy names and ids exactly. Where an instruction was changed, give only the new one.";

/** Well under the budget, since a summary that is cut off fails the fold, and reasoning shares the budget. */
export function lengthLimit(budget: number, wordsPerToken = 0.3): string {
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

/** What the built-in summarisers ask of their model. `keep` is the user's word on what a summary should hold. */
export interface SummaryWording {
  role: string;
  /** The heading that an in-context summary is asked to start with. */
  heading: string;
  whole(text: string, budget: number, keep?: string): string;
  slice(task: SliceTask, keep?: string): string;
  addition(notes: string, task: SliceTask, keep?: string): string;
  update(summary: string, task: SliceTask, keep?: string): string;
  merge(summaries: readonly string[], budget: number, keep?: string): string;
  inContext(budget: number, keep?: string): string;
  /** The prompt for one more try at a summary that was cut off. Without it, the fold fails at once. */
  shorter?(prompt: string, budget: number): string;
  /** Leaves reasoning out of the text to summarise. Claude refuses a prompt that quotes it, as `reasoning_extraction`. */
  omitsReasoning?: boolean;
}

function sliceRules({ index, count, budget }: SliceTask, keep = WHAT_TO_KEEP): string {
  if (index < count - 1) return `${keep} ${lengthLimit(budget, 0.25)}`;
  return `This part is the most recent, so cover it in more detail. ${keep} ${lengthLimit(budget, 0.35)}`;
}

const HEADING = "## Summary";

/** Generator 1's, so never edited. It also serves a compactor that is called outside a scenario. */
export const FIRST_WORDING: SummaryWording = {
  role: "You summarise the work of a coding agent, so that it can carry on from your summary alone.",
  heading: HEADING,
  whole: (text, budget, keep = WHAT_TO_KEEP) =>
    `${tagged("conversation", text)}Summarise this conversation as a handoff. ${keep} ${lengthLimit(budget)}`,
  slice: (task, keep) => `${sliceBlock(task)}Summarise this part. ${sliceRules(task, keep)}`,
  addition: (notes, task, keep) =>
    `${tagged("earlier_summaries", notes)}${sliceBlock(task)}Summarise only what this part adds to the earlier summaries. ${sliceRules(task, keep)}`,
  update: (summary, task, keep) =>
    `${tagged("summary_so_far", summary)}${sliceBlock(task)}Write one summary that covers both the summary so far and this part. ${sliceRules(task, keep)}`,
  merge: (summaries, budget, keep = WHAT_TO_KEEP) =>
    `${summaries.map((summary) => tagged("summary", summary)).join("")}These summaries follow one conversation in order, the most recent last. Merge them into one. ${keep} ${lengthLimit(budget)}`,
  inContext: (budget, keep = WHAT_TO_KEEP) =>
    `Summarise our conversation so far as a handoff, under the heading "${HEADING}". Call no tool. ${keep} ${lengthLimit(budget)}`,
};
