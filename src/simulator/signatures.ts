import { effortOf, fieldsOf } from "../wire/body.js";
import { digest } from "../wire/digest.js";
import type { Counted } from "./count.js";
import { type Arrival, Refusal, refuseIf } from "./refusal.js";
import { isTurnScoped } from "./render.js";

const REASONED_CALL = "call_simr";

export function callId(stem: string, reasoned: boolean): string {
  return `${reasoned ? REASONED_CALL : "call_sim0"}${stem}`;
}

export function isReasonedCall(id = ""): boolean {
  return id.startsWith(REASONED_CALL);
}

/** A signature carries what its block is bound to, so the simulator need remember nothing. */
function sign(text: string, ...bound: string[]): string {
  return ["sim", ...bound, digest(text, ...bound)].join("_");
}

function boundTo({ text, hidden = "" }: Counted): string[] | undefined {
  const bound = hidden.split("_").slice(1, -1);
  return hidden === sign(text, ...bound) ? bound : undefined;
}

export interface Binding {
  /** Reasoning blocks that the provider removes, because what precedes them has changed. */
  dropped: Counted[];
  /** Stands for the whole conversation, without its reasoning. */
  prefix: string;
  signReasoning(text: string): string;
  signSummary(text: string): string;
}

/** Checks each signed block against what precedes it, and refuses as the provider would. */
export function bind(blocks: readonly Counted[], { api, body, profile }: Arrival): Binding {
  const claude = profile.dialect === "anthropic" && api === "messages";
  const binds = profile.reasoningAfterEdit !== "kept" && api !== "chat";
  const onMismatch = fieldsOf(fieldsOf(body.thinking).block_binding).prefix_mismatch_behavior;
  const refuses = onMismatch ? onMismatch === "error" : profile.reasoningAfterEdit === "refused";
  const dropped: Counted[] = [];
  let prefix = claude ? "" : digest(effortOf(body) ?? "", JSON.stringify(fieldsOf(body.text).format ?? null));
  let head = prefix;
  let lastReasoning = "";

  for (const block of blocks) {
    const { kind, type, path, key } = block;
    if (claude && type === "compaction") {
      const [summarisedHead, summarised = ""] = boundTo(block) ?? [];
      refuseIf(summarisedHead === undefined, `${path}: the compaction block was edited, or is not the simulator's`, {
        code: "compaction_signature_invalid",
      });
      // The summary stands for the turns that it replaced, so thinking in the turns after it stays valid.
      prefix = summarisedHead === head ? summarised : digest(prefix, key);
    } else if (kind !== "reasoning") {
      if (!isTurnScoped(block, profile)) prefix = digest(prefix, key);
      if (block.head) head = prefix;
    } else if (claude || (binds && block.hidden)) {
      const [signedPrefix, signedAfter] = boundTo(block) ?? [];
      refuseIf(claude && signedPrefix === undefined, `${path}: Invalid \`signature\` in \`thinking\` block`);
      // Anthropic lets thinking go from the start or the end, but not from the middle.
      const gap = claude && lastReasoning !== "" && signedAfter !== lastReasoning;
      if (!binds || (signedPrefix === prefix && !gap)) lastReasoning = key;
      else if (refuses) throw new Refusal(`${path}: The block is bound to a different conversation.`);
      else dropped.push(block);
    }
  }
  return {
    dropped,
    prefix,
    signReasoning: (text) => sign(text, prefix, lastReasoning),
    signSummary: (text) => sign(text, head, prefix),
  };
}
