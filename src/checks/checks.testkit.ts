import { fromOpenAIChat, toOpenAIChat } from "../conversation/chat-format.js";
import { user } from "../conversation/message.js";
import { compact, estimate } from "./sample.testkit.mjs";

export const window = 4000;

/** The sample compactor with some of its hooks replaced. */
export const sample = (vary?) => async (input) => {
  const ask = async (prompt, maxOutputTokens = 250) => {
    const { text, stop } = await input.model.complete({ messages: [user(prompt)], maxOutputTokens });
    return { text, stop };
  };
  return fromOpenAIChat(await compact({ ...input, messages: toOpenAIChat(input.messages) }, ask, vary));
};

export const idsWith = ({ checks }, ...verdicts) =>
  checks.filter(({ verdict }) => verdicts.includes(verdict)).map(({ id }) => id);
export const detailOf = ({ checks }, wanted) => checks.find(({ id }) => id === wanted).detail;
export const lastByTokens = (messages, budget) =>
  messages.findIndex((_, cut) => estimate(messages.slice(cut)) < budget);
export const withSummary = (change) => (base) => ({
  assemble: (system, summary, tail) => base.assemble(system, change(summary), tail),
});
export const withSystem = (change) => (base) => ({
  assemble: (system, ...rest) => base.assemble({ ...system, content: change(system.content) }, ...rest),
});
