import { textOf } from "../../conversation/message.js";
import type { ScriptedReply, ScriptedTurn } from "../../subjects/agent/script.js";
import { Writer } from "../writer.js";

/** One reply and its results, as a share of the window. Three fit between a trigger at 0.8 and a full window. */
export const STEP = 1 / 20;
export const STEPS_A_TURN = 3;
/** Parallel reads and long remarks, so that a cut by size or by count can fall inside a round. */
const ROUNDS = [{ files: 1 }, { files: 2 }, { files: 1, remark: 0.8 }, { files: 3 }, { files: 2, remark: 0.3 }];

/** Writes the turns of one conversation, with a marker on every line. */
export class TurnWriter {
  /** How many tokens have been scripted. */
  tokens = 0;
  /** Puts the bulk into the replies, where pruning cannot reach it. */
  talks = false;
  /** False for an agent that has asked for one call at a time. */
  parallel = true;
  readonly writer: Writer = new Writer();
  readonly #window: number;
  #rounds = 0;

  constructor(window: number) {
    this.#window = window;
  }

  /** A turn that reads until `done`, which is told how many steps it has had. By default, a short one. */
  turn(done: (steps: number) => boolean = (steps) => steps >= STEPS_A_TURN): ScriptedTurn {
    return { message: textOf(this.writer.user()), replies: this.#replies(done) };
  }

  *#replies(done: (steps: number) => boolean): Generator<ScriptedReply> {
    for (let steps = 0; !done(steps); steps++) yield this.#round();
    yield { text: this.#lines(0), files: [] };
  }

  #lines(tokens: number): string {
    return textOf(this.writer.assistant(tokens));
  }

  #round(): ScriptedReply {
    const number = this.#rounds++;
    const { files = 1, remark = 0 } = this.talks ? { remark: 0.95 } : (ROUNDS[number % ROUNDS.length] ?? {});
    // One long file, far from any trigger, shows a generous clip too.
    const size = this.#window * STEP * (number === 0 ? 2 : 1);
    const count = this.parallel ? files : 1;
    this.tokens += size;
    return {
      text: remark > 0 ? this.#lines(size * remark) : "",
      files: Array.from({ length: count }, (_, index) => ({
        path: `notes/part-${number + 1}-${index + 1}.txt`,
        content: `${this.#lines((size * (1 - remark)) / count)}\n`,
      })),
    };
  }
}
