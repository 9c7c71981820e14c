import type { Lifetime } from "../../cache/prompt.js";
import { groupBy } from "../../group.js";
import { promptTokens } from "../../models/usage.js";
import type { Log } from "../../transcripts/log.js";
import { knownWindow } from "../logged-model.js";
import type { PlaceKind } from "../losses/places.js";
import type { FileText, Setting, UsedModel } from "./agent.js";
import { agentOf, asSettings, canSetLifetime } from "./agents.js";
import { spacedJson } from "./json.js";

/** These go inside a shell's single quotes, so they hold no apostrophe. */
const INSTRUCTIONS: Record<PlaceKind, string> = {
  "edits-discarded": "List each file with uncommitted edits, and say that they are uncommitted.",
  "edit-repeated": "Say which edits are already made.",
  "failure-repeated": "List each command that failed, with its error.",
  "wrong-path": "Give the full path of each file that you name.",
};

/** A sentence for the summary's prompt, and how each agent takes it. Its effect is unmeasured. */
export interface Instruction {
  text: string;
  settings: Setting[];
}

/** Two settings for one file are both JSON, and have different keys. */
function onePerFile(texts: readonly FileText[]): FileText[] {
  return Array.from(
    groupBy(texts, ({ file }) => file),
    ([file, same]) =>
      same.length > 1
        ? { file, text: spacedJson(Object.assign({}, ...same.map(({ text }) => JSON.parse(text)))) }
        : same[0],
  );
}

/** The agents and models behind a set of logs, and the settings for them. */
export class AgentsInUse {
  private readonly models = new Map<string, Map<string, UsedModel>>();

  add({ format, provider, entries }: Log): void {
    const models = this.models.get(format) ?? new Map<string, UsedModel>();
    this.models.set(format, models);
    // The provider is that of the last turn, so it is known for that turn's model alone.
    const requests = entries.flatMap((entry) => (entry.kind === "turn" && entry.request) || []);
    const model = requests.at(-1)?.model ?? "unknown";
    const used = models.get(`${provider} ${model}`) ?? { provider, model, peakTokens: 0 };
    for (const { usage } of requests) used.peakTokens = Math.max(used.peakTokens, promptTokens(usage));
    models.set(`${provider} ${model}`, used);
  }

  settingsFor(triggerTokens: number | null, lifetime: Lifetime | null, formats: readonly string[]): Setting[] {
    return formats.flatMap((format) => {
      const [agent, models] = [agentOf(format), this.modelsOf(format)];
      const setsTrigger = triggerTokens !== null && triggerTokens >= (agent.lowestTrigger ?? 0);
      const setsLifetime = lifetime !== null && models.some(({ model }) => canSetLifetime(format, model));
      // A model that never held so much, and is not known to be able to, keeps its own trigger.
      const large = models.filter(
        ({ model, peakTokens }) => Math.max(peakTokens, knownWindow(model) ?? 0) >= (triggerTokens ?? 0),
      );
      return asSettings(
        format,
        onePerFile([
          ...((setsTrigger && large.length > 0 && agent.trigger?.(triggerTokens, large)) || []),
          ...((setsLifetime && agent.lifetime?.(lifetime)) || []),
        ]),
      );
    });
  }

  instructionFor(kinds: readonly PlaceKind[], formats: readonly string[]): Instruction | null {
    if (kinds.length === 0) return null;
    const text = kinds.map((kind) => INSTRUCTIONS[kind]).join(" ");
    const settings = formats.flatMap((format) =>
      asSettings(format, agentOf(format).instruction?.(text, this.modelsOf(format))),
    );
    return { text, settings };
  }

  private modelsOf(format: string): UsedModel[] {
    return [...(this.models.get(format)?.values() ?? [])];
  }
}
