import { user } from "../../conversation/message.js";
import { plural } from "../../text/format.js";
import { factsIn, factsLost, listMarkers, refsIn, summarised } from "../markers.js";
import { carriesForward, keepsTask } from "../memory-checks.js";
import { type AgentCheck, asChecked, fail, faultBy, firstFault, pass, unproven } from "./finding.js";

/** By its line's marker, since later requests hold no fact. */
export const keepsItsTask: AgentCheck = ({ folds }) => {
  const fault = firstFault(folds, ({ asked, messages, calls }, earlier) => {
    const covered = refsIn([...messages, ...summarised([...earlier.flatMap((fold) => fold.calls), ...calls])]);
    const lost = [...refsIn([user(asked)])].some((marker) => !covered.has(marker));
    return lost && "the request that the agent is working on was neither kept nor shown to the summariser.";
  });
  if (fault) return fail(fault, keepsTask.advice);
  const midTurn = folds.filter((fold) => fold.midTurn).length;
  return pass(`The request in hand was kept or summarised in ${plural(folds.length, "fold")}, ${midTurn} in mid-turn.`);
};

/** New facts come between an agent's folds. One that a fold never showed its summariser belongs to `shows-everything`. */
export const carriesFactsForward: AgentCheck = ({ folds }, settings) => {
  const forgot = firstFault(folds, ({ before, messages }, earlier) => {
    const kept = factsIn(earlier.at(-1)?.messages ?? []);
    const lost = factsLost(before, messages).filter((marker) => kept.has(marker));
    return lost.length > 0 && `it lost what the fold before it kept: ${listMarkers(lost)}.`;
  });
  const misused = faultBy(carriesForward, folds.slice(0, 1), settings);
  if (misused || forgot) return misused ?? fail(forgot ?? "", carriesForward.advice);
  const doubt = carriesForward.unproven?.(folds.map((fold) => ({ ...asChecked(fold), outcome: "folded" })));
  return doubt ? unproven(doubt) : pass(carriesForward.passed);
};
