import { readFileSync } from "node:fs";
import { type CheckId, type Compactor, checkCompactor } from "foldcheck";
import { prune } from "./ai-sdk.js";
import { clearToolUses, summarization, trim } from "./langchain.js";
import { piCompaction } from "./pi.js";

export interface Subject {
  library: string;
  call: string;
  /** How it was called, and what of that a user of the library can change. */
  setup: string;
  compactor: Compactor;
  window?: number;
}

export interface Finding {
  check: CheckId;
  seen: string;
}

/** pi's defaults are made for a window of about this size. */
export const WINDOW = 128_000;

export const SUBJECTS: Subject[] = [
  {
    library: "langchain",
    call: "summarizationMiddleware",
    setup:
      "Defaults, triggered at the target. `trimTokensToSummarize` and `keep` set what is read and what is kept. " +
      "Its window is 32,000, since a larger one is slow.",
    compactor: summarization,
    window: 32_000,
  },
  {
    library: "@langchain/core",
    call: "trimMessages",
    setup:
      'Strategy `last` with `countTokensApproximately` and no `startOn`. It is meant to forget; `startOn: "human"` moves the cut.',
    compactor: trim,
  },
  {
    library: "langchain",
    call: "ClearToolUsesEdit",
    setup: "Defaults, triggered at the target. It runs in `contextEditingMiddleware`.",
    compactor: clearToolUses,
  },
  {
    library: "@earendil-works/pi-coding-agent",
    call: "compact",
    setup: "Default settings, after `prepareCompaction`. It clips tool results on purpose, to keep the request small.",
    compactor: piCompaction,
  },
  {
    library: "ai",
    call: "pruneMessages",
    setup: '`toolCalls: "before-last-2-messages"`. It is meant to delete, and takes no token budget.',
    compactor: prune,
  },
];

export function versionOf(library: string): string {
  return JSON.parse(readFileSync(`node_modules/${library}/package.json`, "utf8")).version;
}

/** The checks that a library fails, each with the first line of its report. */
export async function survey({ compactor, window = WINDOW }: Subject): Promise<Finding[]> {
  const { checks } = await checkCompactor(compactor, { window, timeoutMs: 120_000 });
  const broken = checks.find(({ verdict }) => verdict === "error");
  if (broken) throw new Error(`${broken.id}: ${broken.detail}`);
  const failed = checks.filter(({ verdict }) => verdict === "fail");
  return failed.map(({ id, detail }) => ({ check: id, seen: detail.split("\n")[0] ?? "" }));
}
