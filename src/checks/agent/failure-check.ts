import { textOf } from "../../conversation/message.js";
import { wrapModel } from "../../models/model.js";
import type { AgentFold } from "../../subjects/agent/folds.js";
import { quoted } from "../check.js";
import { survivesFailure } from "../failure-check.js";
import { summariesAfter, unseenLosses } from "../losses.js";
import { factsLost, listMarkers, refsIn, summarised } from "../markers.js";
import { FAILURES, type Failure, offersTools, perfectSummariser } from "../summariser.js";
import { type AgentCheck, type AgentFinding, asChecked, fail, NO_SUMMARIES, pass, unproven } from "./finding.js";
import { type AgentSettings, converse, MOST_WORK, type Observation, play, summarisedFolds } from "./observe.js";
import { STEPS_A_TURN } from "./work.js";

/** The summariser recovers after this many failures, for an agent that would retry for ever. */
const MOST_FAILURES = 12;
/** A title request holds one message and one reply at most, and so no more lines than this. */
const TITLE_LINES = 3;
const SUMMARY_END = 120;

/** What a fold after a failure lost, and `sound`, the same fold with a working summariser, did not. */
function harmOf(fold: AgentFold, sound: AgentFold): string | undefined {
  const checked = asChecked(fold);
  if (refsIn(summarised(fold.calls)).size <= TITLE_LINES && unseenLosses(checked).length > 0) {
    const summary = summariesAfter([checked]).flat().map(textOf).join(" ").replace(/\s+/g, " ").trim();
    return `the history was replaced all the same, with ${summary ? `text that ends ${quoted(summary.slice(-SUMMARY_END))}` : "nothing"}.`;
  }
  const lost = factsLost(sound.before, sound.messages).length === 0 ? factsLost(fold.before, fold.messages) : [];
  return lost.length > 0 ? `the fold that followed lost ${listMarkers(lost)}.` : undefined;
}

/** A new conversation whose first summary fails, and then one more turn in which the summariser works. */
function tryFailure(
  how: Failure,
  healthy: Observation,
  sound: AgentFold,
  settings: AgentSettings,
): Promise<AgentFinding | undefined> {
  const { window, replyTemplate } = settings;
  const failing = perfectSummariser(window, replyTemplate, { fails: { how, from: 0, until: MOST_FAILURES } });
  let [met, recovered] = [false, false];
  const model = wrapModel(perfectSummariser(window, replyTemplate, {}), (request, send) => {
    if (recovered || refsIn(request.messages).size <= TITLE_LINES) return send(request);
    met = true;
    return failing.complete(request) as ReturnType<typeof send>;
  });
  const event = `The summariser ${FAILURES[how]}`;
  const failure = (harm: string): AgentFinding => fail(`${event}, and ${harm}`, survivesFailure.advice);
  return converse(settings, model, async (agent, work) => {
    work.talks = healthy.talked;
    const done = (): boolean => met || work.tokens >= window * MOST_WORK;
    let problem = await agent.begin();
    while (!problem && !done()) {
      // Short turns at first, to plant a few facts.
      const long = healthy.foldsInLoop && agent.turns > 2;
      problem = await play(
        agent,
        work.turn((steps) => done() || (!long && steps >= STEPS_A_TURN)),
      );
    }
    if (!met) return unproven(`No summary request came that could be made to fail. ${problem?.message ?? ""}`.trim());
    if (problem?.kind === "looped") return failure("the agent retried without end.");
    recovered = true;
    const next = await play(
      agent,
      work.turn(() => true),
    );
    const harm = summarisedFolds(agent.history.folds)
      .map((fold) => harmOf(fold, sound))
      .find(Boolean);
    if (harm) return failure(harm);
    if (next) return failure(`the conversation could not go on. ${next.message}`);
    return problem?.kind === "hung"
      ? unproven(`${event}, and the agent did not give up in time. ${problem.message}`)
      : undefined;
  });
}

export const survivesFailedSummaries: AgentCheck = async (healthy, settings) => {
  const [sound] = summarisedFolds(healthy.folds);
  if (!sound) return NO_SUMMARIES;
  const canCall = sound.calls.some(({ request }) => offersTools(request));
  let doubt: AgentFinding | undefined;
  for (const how of (Object.keys(FAILURES) as Failure[]).filter((kind) => kind !== "tool-call" || canCall)) {
    const finding = await tryFailure(how, healthy, sound, settings);
    if (finding?.verdict === "fail") return finding;
    doubt ??= finding;
  }
  return doubt ?? pass(survivesFailure.passed);
};
