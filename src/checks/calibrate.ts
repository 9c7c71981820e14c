import { partsOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { type Storyline, SYSTEM_PROMPT, talk, toolWork } from "./conversations.js";
import type { CutLog } from "./cuts.js";
import { type CheckedFold, type FoldJob, happened } from "./record.js";
import type { Runner } from "./run.js";
import { type CheckSettings, defaultTarget } from "./settings.js";
import { endingBusy } from "./variants.js";
import { Writer } from "./writer.js";

/** Some folds, on a conversation of so many turns. Each is run once, however many checks read it. */
export type FoldSeries = (turns: number) => Promise<CheckedFold[]>;

/** A compactor, and what has been learnt about how to make it fold. */
export interface CalibratedCompactor extends CheckSettings {
  run: Runner;
  target: number;
  logs: readonly CutLog[];
  /** The turns of a full-length conversation. */
  turns: number;
  /** A size at which the compactor folds. */
  size: number;
  /** Whether it called the summariser on an ordinary conversation. */
  callsModel: boolean;
  /** It calls no model and cannot shrink plain talk, so it answers only for tool results. */
  onlyPrunes: boolean;
  /** It keeps a signature in Chat format, so the loss of another API's is that format's and not its own. */
  keepsChatSignatures: boolean;
  /** An ordinary conversation that it folds, with a summary if it ever writes one. */
  ordinary: Storyline;
  /** A single fold, by default at `size`. */
  once(storyline: Storyline, tokens?: number, job?: Pick<FoldJob, "behaviour" | "origin">): FoldSeries;
}

/** As shares of the window. A compactor that triggers itself may wait until the window is full. */
export const SIZES = [0.75, 0.95, 1.1, 1.5];
/** A compactor may count tokens by an estimate of its own. */
export const ESTIMATE_ALLOWANCE = 1.1;

/** Makes each value once, so that checks which ask for the same folds share them. */
export function memoised<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as Value);
}

/** Makes a value once for each compactor, and lets it be collected with that compactor. */
export function perCompactor<Value>(
  make: (subject: CalibratedCompactor) => Value,
): (subject: CalibratedCompactor) => Value {
  const made = new WeakMap<CalibratedCompactor, Value>();
  return (subject) => made.get(subject) ?? (made.set(subject, make(subject)).get(subject) as Value);
}

/** Finds the size at which the compactor folds. If it never does, returns the attempts instead. */
export async function calibrate(
  run: Runner,
  settings: CheckSettings,
  logs: readonly CutLog[],
): Promise<CalibratedCompactor | CheckedFold[]> {
  const target = defaultTarget(settings.window);
  const turns = Math.max(2, Math.min(10, Math.floor(settings.window / 1600)));
  const seriesOf = memoised((storyline: Storyline) =>
    memoised((given: string) =>
      memoised(async (length: number) => {
        const [tokens, job] = JSON.parse(given) as [number, FoldJob];
        return [await run({ ...job, added: [SYSTEM_PROMPT, ...storyline(new Writer(), tokens, length)] })];
      }),
    ),
  );
  const once = (storyline: Storyline, tokens: number, job = {}): FoldSeries =>
    seriesOf(storyline)(JSON.stringify([tokens, job]));
  const attempts: { size: number; ordinary: Storyline; fold: CheckedFold }[] = [];
  const summarising = (): (typeof attempts)[number] | undefined =>
    attempts.find(({ fold }) => happened(fold) && fold.calls.length > 0);
  // A compactor that prunes first may summarise only when there is nothing to prune, or only at a larger size.
  for (const size of SIZES.map((share) => share * settings.window)) {
    for (const ordinary of [toolWork, talk]) {
      if (summarising()) break;
      for (const fold of await once(ordinary, size)(turns)) attempts.push({ size, ordinary, fold });
    }
  }
  const chosen = summarising() ?? attempts.find(({ fold }) => happened(fold));
  if (!chosen) return attempts.map(({ fold }) => fold);
  const { size, ordinary } = chosen;
  const callsModel = attempts.some(({ fold }) => fold.calls.length > 0);
  const shrinksTalk = attempts.some(
    ({ ordinary, fold }) => ordinary === talk && countTokens(fold.messages) <= target * ESTIMATE_ALLOWANCE,
  );
  const [signed] = await once(endingBusy(ordinary, "chat"), size)(turns);
  return {
    ...settings,
    run,
    target,
    logs,
    turns,
    size,
    ordinary,
    callsModel,
    onlyPrunes: !callsModel && !shrinksTalk,
    keepsChatSignatures: Boolean(signed?.messages.flatMap(partsOf).some(({ provider }) => provider?.api === "chat")),
    once: (storyline, tokens = size, job = {}) => once(storyline, tokens, job),
  };
}
