import { expect, test } from "vitest";
import { findFold } from "./folds.js";
import { assistant, system, textOf, toolRound, user } from "./message.js";

const long = (name, times = 40) => `This is the text of ${name}, at some length. `.repeat(times);
const round = (n) => toolRound({ id: `c${n}`, name: "read", input: { n } }, { content: long(`file ${n}`) });
const rounds = (count) => Array.from({ length: count }, (_, n) => round(n)).flat();
const opening = [system("Be brief."), user("Review the billing service.")];
const messages = [...opening, ...rounds(12)];
const summary = long("the summary", 2);
const PRUNE = { summaries: [], mayBeRewind: false };

test("a conversation that only grows, or gets another system prompt, was not folded", () => {
  expect(findFold({ messages }, [...messages, ...round(12)])).toBeUndefined();
  expect(findFold({ messages }, messages.with(0, system("Be kind.")))).toBeUndefined();
});

test("a prune is a fold, however little it removes", () => {
  expect(findFold({ messages }, messages.with(3, { ...messages[3], content: "[pruned]" }))).toEqual(PRUNE);
});

test("to cut a long paste of the user's is a fold, although every reply stays", () => {
  const pasted = [...opening, user(long("a paste", 400)), ...rounds(2)];
  expect(findFold({ messages: pasted }, pasted.with(2, user("[a paste]")))).toEqual(PRUNE);
});

test("to drop reasoning or a closing reminder is no fold, however long they were", () => {
  const thought = { role: "assistant", content: [{ type: "reasoning", text: long("a thought", 400) }] };
  thought.content.push(...assistant("Done.").content);
  const next = [...opening, assistant("Done."), user("Go on.")];
  expect(findFold({ messages: [...opening, thought, user("Go on.")] }, next)).toBeUndefined();
  expect(findFold({ messages: [...opening, user(long("a reminder"))] }, next)).toBeUndefined();
});

test("what keeps nothing may be a rewind, unless a summary was asked for", () => {
  const title = { messages: [system("Write a title."), opening[1]] };
  const asked = { messages: [system("Summarise."), user(messages.map(textOf).join("\n"))], reply: summary };
  const next = [opening[0], user(summary)];
  expect(findFold({ messages }, next, { since: [title] })).toEqual({ summaries: [], mayBeRewind: true });
  expect(findFold({ messages }, next, { since: [title, asked] })).toEqual({ summaries: [asked], mayBeRewind: false });
  expect(findFold({ messages }, messages.slice(0, 6), { since: [asked] }).mayBeRewind).toBe(true);
});

test("a summary can be asked for at the end of the conversation itself", () => {
  const previous = { messages: [...messages, user("Sum it up.")], reply: summary };
  expect(findFold(previous, [opening[0], user(summary)])).toEqual({ summaries: [previous], mayBeRewind: false });
});

test("to summarise the last summary again is a fold, although nothing else goes", () => {
  const folded = [opening[0], user(summary), ...round(0)];
  const first = { messages: [system("Summarise."), user(long("the work"))], reply: summary };
  const second = { messages: [system("Summarise."), user(summary)], reply: summary };
  const find = (since) => findFold({ messages: folded }, folded, { since, lastSummaries: [first] });
  expect(find([second])).toEqual({ summaries: [second], mayBeRewind: false });
  expect(find([{ ...second, messages: [system("Write a title."), user(summary)] }])).toBeUndefined();
});
