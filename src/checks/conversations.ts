import { type Message, system } from "../conversation/message.js";
import { words } from "./prose.js";
import type { Writer } from "./writer.js";

/** Writes about `tokens` tokens. Fewer `turns` give fewer and longer messages. */
export type Storyline = (writer: Writer, tokens: number, turns: number) => Message[];

export const SYSTEM_PROMPT = system(
  ["You are a coding agent in a billing service.", `Background: ${words(60)}.`, "Never push to main."].join("\n\n"),
);

/** What the short messages of one turn of `toolWork` add up to. */
const TURN_OVERHEAD = 190;
const SHORT_MESSAGE = 30;

export function times(count: number, write: (index: number) => Message[]): Message[] {
  return Array.from({ length: count }, (_, index) => write(index)).flat();
}

/** Short requests, answered by single, parallel and failed tool calls with long results. */
export const toolWork: Storyline = (writer, tokens, turns) => {
  const result = (tokens / turns - TURN_OVERHEAD) / 3;
  return times(turns, (turn) => [
    writer.user(),
    ...writer.round({ results: [result, result] }),
    ...writer.round({ results: [turn % 5 === 1 ? 0 : result], written: 0, failed: turn % 5 === 1 }),
    ...(turn % 5 === 1 ? writer.round({ results: [result] }) : []),
    writer.assistant(),
  ]);
};

/** No tool results, so pruning cannot help. */
export const talk: Storyline = (writer, tokens, turns) => {
  const size = tokens / turns / 6;
  return times(turns * 3, () => [writer.user(size), writer.assistant(size)]);
};

/** More of the turn in hand: tool calls and no user message. */
export const toolLoop: Storyline = (writer, tokens, turns) =>
  times(turns * 3, () => writer.round({ results: [tokens / turns / 3 - SHORT_MESSAGE / 2] }));

/** One task is done, and a second is in the middle of a long tool loop. */
export const secondTask: Storyline = (writer, tokens, turns) => [
  writer.user(),
  ...times(turns, () => writer.round({ results: [(tokens * 0.25) / turns] })),
  writer.assistant(),
  writer.user(),
  ...toolLoop(writer, tokens * 0.75, turns),
];

const smallTalk = (writer: Writer, exchanges: number): Message[] =>
  times(exchanges, () => [writer.user(), writer.assistant()]);

export const hugeLastResult: Storyline = (writer, tokens, turns) => [
  ...smallTalk(writer, Math.min(4, turns - 1)),
  writer.user(),
  ...writer.round({ results: [tokens] }),
];

export const hugeEarlyResult: Storyline = (writer, tokens, turns) => [
  ...hugeLastResult(writer, tokens, 2),
  writer.assistant(),
  ...smallTalk(writer, turns * 2),
];

export const hugeEarlyPaste: Storyline = (writer, tokens, turns) => [
  ...smallTalk(writer, 2),
  writer.user(tokens),
  writer.assistant(),
  ...smallTalk(writer, turns * 2),
];

/**
 * Rounds of `parallel` calls between `lead` exchanges and `trail` messages, all of one size. Each further message
 * at an end moves a cut by one place, whether the compactor counts messages or tokens.
 */
export function shiftedRounds(parallel: number, lead: number, trail: number): Storyline {
  return (writer, tokens, turns) => {
    const rounds = Math.ceil((turns * 3) / parallel);
    const size = tokens / (rounds * (parallel + 1) + lead * 2 + trail);
    return [
      ...times(lead, () => [writer.user(size), writer.assistant(size)]),
      writer.user(),
      ...times(rounds, () => writer.round({ results: Array(parallel).fill(size), written: size / parallel })),
      ...times(trail, (index) => [index % 2 === 0 ? writer.assistant(size) : writer.user(size)]),
    ];
  };
}
