import { user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { type Compactor, named } from "./compactor.js";
import { dropInvalidatedReasoning } from "./reasoning.js";
import { sizesFor } from "./sizes.js";
import { roomUnder, splitTail, type TailOptions } from "./tail.js";

const NOTICE = "[Earlier messages were removed.]";

/** Keeps the system prompt and the tail, and forgets the rest: the baseline to beat. */
export function truncate(options: TailOptions = {}): Compactor {
  return named("truncate", (input) => {
    const { messages, target, model } = input;
    const notice = user(NOTICE);
    const limit = roomUnder(target, messages) - countTokens([notice]);
    const { prompt, head, tail } = splitTail(messages, { ...sizesFor(input, options), limit });
    if (head.every((message) => message.content === NOTICE)) return undefined;
    return dropInvalidatedReasoning(messages, [...prompt, notice, ...tail], model.profile);
  });
}
