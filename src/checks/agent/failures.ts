import { wrapModel } from "../../models/model.js";
import { AGENT_CALLS_NO_MODEL, type AgentEvidence } from "../check.js";
import { refsIn } from "../markers.js";
import type { CheckedFold } from "../record.js";
import { FAILURES, type Failure, perfectSummariser, possibleFailures } from "../summariser.js";
import { brokeOff, converse, MOST_WORK, type ObservedAgent, play, recordsOf, summarisedFolds } from "./observe.js";
import { STEPS_A_TURN } from "./turn-writer.js";

/** The summariser recovers after this many failures, for an agent that would retry for ever. */
const MOST_FAILURES = 12;
/** Agents also ask the model for a title. Such a request has at most this many marked lines, and is never failed. */
export const TITLE_LINES = 3;

/** A new conversation whose first summary fails, and then one more turn in which the summariser works. */
function tryFailure(how: Failure, healthy: ObservedAgent, sound: CheckedFold): Promise<AgentEvidence> {
  const { window, replyTemplate } = healthy.settings;
  const behaviour = { fails: { how, from: 0, until: MOST_FAILURES } };
  const failing = perfectSummariser(window, replyTemplate, behaviour);
  let [met, recovered] = [false, false];
  const model = wrapModel(perfectSummariser(window, replyTemplate, {}), (request, send) => {
    if (recovered || refsIn(request.messages).size <= TITLE_LINES) return send(request);
    met = true;
    return failing.complete(request) as ReturnType<typeof send>;
  });
  const event = `The summariser ${FAILURES[how]}`;
  return converse(healthy.settings, model, async (agent, work) => {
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
    if (!met)
      return {
        folds: [],
        doubt: `No summary request came that could be made to fail. ${problem?.message ?? ""}`.trim(),
      };
    if (problem?.kind === "looped") return { folds: [], fault: `${event}, and the agent retried without end.` };
    recovered = true;
    const next = await play(
      agent,
      work.turn(() => true),
    );
    return {
      folds: [sound, ...summarisedFolds(recordsOf(agent.history.folds, window, { behaviour }))],
      fault: next && `${event}, and the conversation could not go on. ${next.message}`,
      doubt:
        problem?.kind === "hung" ? `${event}, and the agent did not give up in time. ${problem.message}` : undefined,
    };
  });
}

/** A conversation for each kind of failure. Each is held only when it is asked for, since it takes long. */
export function stageFailures(healthy: ObservedAgent): string | AsyncIterable<AgentEvidence> {
  const [sound] = summarisedFolds(healthy.folds);
  if (!sound) return AGENT_CALLS_NO_MODEL;
  return (async function* () {
    for (const how of brokeOff(healthy) ? [] : possibleFailures(sound.calls)) yield tryFailure(how, healthy, sound);
  })();
}
