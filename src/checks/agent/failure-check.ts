import { type Call, wrapModel } from "../../models/model.js";
import { survivesFailure } from "../failure-check.js";
import { unseenLosses } from "../losses.js";
import { factsLost, listMarkers, refsIn, summarised } from "../markers.js";
import { FAILURES, type Failure, perfectSummariser } from "../summariser.js";
import { type AgentCheck, type AgentFinding, asChecked, fail, pass, skipped, unproven } from "./finding.js";
import { type AgentSettings, converse, MOST_WORK, type Observation, play, summarisedFolds } from "./observe.js";
import { STEPS_A_TURN } from "./work.js";

/** The summariser recovers after this many failures, for an agent that would retry for ever. */
const MOST_FAILURES = 12;
/** A title request holds one message and one reply at most, and so no more lines than this. */
const TITLE_LINES = 3;

/** A new conversation whose first summary fails, and then one more turn in which the summariser works. */
function tryFailure(how: Failure, healthy: Observation, settings: AgentSettings): Promise<AgentFinding | undefined> {
  const { window, replyTemplate } = settings;
  const working = perfectSummariser(window, replyTemplate, {});
  const failing = perfectSummariser(window, replyTemplate, { fails: { how, from: 0, until: MOST_FAILURES } });
  let met = false;
  let recovered = false;
  const model = wrapModel(working, (request, send) => {
    if (recovered || refsIn(request.messages).size <= TITLE_LINES) return send(request);
    met = true;
    return failing.complete(request) as ReturnType<typeof send>;
  });
  const event = `The summariser ${FAILURES[how]}`;
  return converse(settings, model, async (agent, work) => {
    work.talks = healthy.talked;
    let problem = await agent.begin();
    const spent = (): boolean => work.tokens >= window * MOST_WORK;
    // Short turns at first, to plant a few facts.
    while (!problem && !met && !spent()) {
      const long = healthy.foldsInLoop && agent.turns > 2;
      problem = await play(
        agent,
        work.turn((steps) => met || spent() || (!long && steps >= STEPS_A_TURN)),
      );
    }
    if (!met) return unproven(`No summary request came that could be made to fail. ${problem?.message ?? ""}`.trim());
    if (problem?.kind === "looped") return fail(`${event}, and the agent retried without end.`, survivesFailure.advice);
    recovered = true;
    const next = await play(
      agent,
      work.turn(() => true),
    );
    const answered = (calls: Call[]): boolean => refsIn(summarised(calls)).size > TITLE_LINES;
    for (const fold of agent.history.folds.filter(({ calls }) => calls.length > 0)) {
      if (!answered(fold.calls) && unseenLosses(asChecked(fold)).length > 0)
        return fail(`${event}, and the history was replaced all the same.`, survivesFailure.advice);
      const lost = factsLost(fold.before, fold.messages);
      const [sound] = summarisedFolds(healthy.folds);
      if (lost.length > 0 && sound && factsLost(sound.before, sound.messages).length === 0)
        return fail(`${event}, and the fold that followed lost ${listMarkers(lost)}.`, survivesFailure.advice);
    }
    if (next) return fail(`${event}, and the conversation could not go on. ${next.message}`, survivesFailure.advice);
    return problem?.kind === "hung"
      ? unproven(`${event}, and the agent did not give up in time. ${problem.message}`)
      : undefined;
  });
}

export const survivesFailedSummaries: AgentCheck = async (healthy, settings) => {
  if (summarisedFolds(healthy.folds).length === 0) return skipped("The agent calls no model to fold.");
  let doubt: AgentFinding | undefined;
  for (const how of Object.keys(FAILURES) as Failure[]) {
    const finding = await tryFailure(how, healthy, settings);
    if (finding?.verdict === "fail") return finding;
    doubt ??= finding;
  }
  return doubt ?? pass(survivesFailure.passed);
};
