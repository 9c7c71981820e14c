import { dropReasoning } from "../../compaction/reasoning.js";
import { fullTextOf, system, systemPromptLength } from "../../conversation/message.js";
import type { ScenarioRun } from "../../experiment/run.js";
import { type Script, toolsFor } from "../../experiment/script.js";
import { drawFrom } from "../../probes/draw.js";
import { clozesIn } from "../../probes/mining/cloze.js";
import { valuesIn } from "../../probes/mining/values.js";
import type { Answer } from "../../probes/outcome.js";
import type { PlantedProbe } from "../../probes/probe.js";
import { mentions, type Scorer } from "../../probes/score.js";
import type { Answers } from "../../thread/ask.js";
import type { LogCut } from "./draw-cuts.js";
import type { HindsightPlan } from "./plan.js";

export function probeId({ turn }: Pick<LogCut, "turn">, value: string): string {
  return `turn ${turn}: ${value}`;
}

/** A cut as a conversation of one generation, whose probes are blanked lines. */
export function scriptOf({ seed, generator }: ScenarioRun, plan: HindsightPlan, cut: LogCut): Script {
  const { history, needed, log, turn } = cut;
  const promptLength = systemPromptLength(history);
  const body = history.slice(promptLength);
  const clozes = clozesIn(
    generator.summaries.omitsReasoning ? dropReasoning(body) : body,
    needed.map(({ value }) => value),
  );
  const probes = drawFrom(seed, `questions at turn ${turn} of ${log}`)
    .shuffle(needed)
    .flatMap(({ value, kind }): PlantedProbe[] => {
      const cloze = clozes.get(value);
      if (!cloze) return [];
      const question = plan.design.question(kind, cloze.blanked);
      const valueAt = body.findLastIndex((message) => fullTextOf(message).includes(value));
      return [
        {
          id: probeId(cut, value),
          class: kind,
          question,
          accept: [value],
          planted: [cloze.line],
          valueAt,
          settledAt: 0,
        },
      ];
    });
  return {
    prompt: promptLength > 0 ? history.slice(0, promptLength) : [system(plan.design.agentRole)],
    tools: toolsFor(body, generator),
    generations: [[body]],
    probes: probes.slice(0, plan.questions),
    tokenScale: 1,
  };
}

/** An answer that offers another value of the same kind is wrong, or a reader could recite a list and pass. */
export function withoutRecitals(answers: Answers, { probes }: Script, { exact }: Scorer): Answers {
  return new Map(
    probes.flatMap(({ id, class: kind, question, accept }): [string, Answer][] => {
      const answer = answers.get(id);
      if (!answer) return [];
      const hedges = [...valuesIn(answer.text)].some(
        ([value, its]) => its === kind && !mentions(`${question}\n${accept}`, [value]),
      );
      const claims = (answer.grade === "right" && !exact) || answer.grade === "undecided";
      return [[id, hedges && claims ? { ...answer, grade: "wrong" } : answer]];
    }),
  );
}
