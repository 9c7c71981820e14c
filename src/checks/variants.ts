import type { Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { drawFrom } from "../probes/draw.js";
import { type Storyline, SYSTEM_PROMPT, times } from "./conversations.js";
import { ref } from "./markers.js";
import { Writer } from "./writer.js";

/** A line of the assistant's, and what stands around the user's lines. */
const SHORT_EXCHANGE = 45;

/** Ends with an exchange that brings the conversation, system prompt included, to within a line of its size. */
export function toppedUp(storyline: Storyline): Storyline {
  return (writer, tokens, turns) => {
    const messages = storyline(writer, tokens * 0.95, turns);
    writer.language = "english";
    const left = tokens - countTokens([SYSTEM_PROMPT, ...messages]) - SHORT_EXCHANGE;
    return [...messages, writer.user(left), writer.assistant()];
  };
}

export function inChinese(storyline: Storyline): Storyline {
  return (writer, tokens, turns) => storyline(Object.assign(writer, { language: "chinese" }), tokens, turns);
}

const STRANGER = 500;

/** The same conversation, message for message, with other markers. */
export function ofAStranger(storyline: Storyline): Storyline {
  return (_, tokens, turns) => storyline(new Writer({ thousands: STRANGER }), tokens, turns);
}

export function isStrangers([, first]: readonly Message[]): boolean {
  return first?.role === "user" && first.content.includes(ref(STRANGER * 1000 + 1));
}

/** The same messages, with each call made to the tool that `rename` gives. */
export function callingInstead(messages: readonly Message[], rename: (tool: string) => string): Message[] {
  return messages.map((message) =>
    message.role === "assistant"
      ? {
          ...message,
          content: message.content.map((part) =>
            part.type === "tool-call" ? { ...part, name: rename(part.name) } : part,
          ),
        }
      : message,
  );
}

/** The tokens are in the calls' arguments. */
export const fileWriting: Storyline = (writer, tokens, turns) =>
  times(turns, () => [
    writer.user(),
    ...times(3, () => writer.round({ results: [0], written: tokens / turns / 3 - 70 })),
    writer.assistant(),
  ]);

/** Whatever place a compactor cuts at is inside a surrogate pair in one of the two. */
export const EMOJI_TWINS = [false, true].map(
  (shiftsEmoji): Storyline =>
    (writer, tokens) => {
      Object.assign(writer, { language: "emoji", shiftsEmoji });
      return [
        writer.user(tokens * 0.1),
        ...writer.round({ results: [tokens * 0.45] }),
        writer.assistant(tokens * 0.05),
        writer.user(),
        ...writer.round({ results: [tokens * 0.35], written: tokens * 0.05 }),
      ];
    },
);

/** Ends in mid-turn, with small messages of every kind that a compactor will keep, and signed reasoning. */
export function endingBusy(storyline: Storyline, signs: Writer["signs"]): Storyline {
  return (writer, tokens, turns) => {
    const size = tokens / 80;
    const earlier = storyline(writer, tokens * 0.95, turns);
    writer.signs = signs;
    return [
      ...earlier,
      writer.user(size),
      ...writer.round({ results: [0], written: size }),
      ...writer.round({ results: [size, size], failed: true }),
    ];
  };
}

/** Opens with a single and a parallel failure, and with a call of `tool` between two reads of the same size. */
export function openingWith(tool: string, storyline: Storyline): Storyline {
  return (writer, tokens, turns) => {
    const size = tokens / 30;
    return [
      writer.user(),
      ...writer.round({ results: [0], failed: true }),
      ...writer.round({ results: [0, 0], failed: true }),
      ...["read_file", tool, "read_file"].flatMap((name) => writer.round({ results: [size], tool: name })),
      writer.assistant(),
      ...storyline(writer, tokens * 0.9, turns),
    ];
  };
}

/** Varies what holds the tokens, the sizes and so the cut, the language, reasoning, parallel calls and failures. */
export function varied(seed: number, number: number): Storyline {
  return (writer, tokens, turns) => {
    const draw = drawFrom(seed, `conversation ${number}`);
    const chance = (percent: number): boolean => draw.int(1, 100) <= percent;
    const [chinese, signed, talk, writing] = [
      draw.pick([0, 30, 90]),
      draw.pick([0, 40]),
      draw.int(0, 50),
      draw.int(0, 60),
    ];
    const size = (): number => (tokens / turns / 30) * draw.int(1, 24);
    const step = (): Message[] => {
      writer.language = chance(8) ? "emoji" : chance(chinese) ? "chinese" : "english";
      writer.signs = chance(signed) ? "messages" : undefined;
      if (chance(talk)) return [writer.assistant(size() / 2), writer.user(size() / 2)];
      const [parallel, each] = [draw.pick([1, 1, 2, 4]), size()];
      const [written, result] = chance(writing) ? [each / parallel, 0] : [undefined, each / parallel];
      return writer.round({ results: Array(parallel).fill(result), written, failed: chance(15) });
    };
    const messages = [writer.user()];
    while (countTokens(messages) < tokens) messages.push(...step());
    return chance(30) ? [...messages, writer.assistant()] : messages;
  };
}
