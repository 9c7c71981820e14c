import { user } from "../../conversation/message.js";
import { plural } from "../../text/format.js";
import { describeLosses } from "../describe-losses.js";
import { unseenLosses } from "../losses.js";
import { factsIn, factsLost, listMarkers, refsIn, summarised } from "../markers.js";
import { carriesForward, keepsTask, showsEverything } from "../memory-checks.js";
import { type AgentCheck, asChecked, fail, firstFault, pass, unproven } from "./finding.js";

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

export const showsAllItRemoves: AgentCheck = ({ folds }) => {
  const fault = firstFault(folds, (fold, earlier) => {
    const losses = unseenLosses(asChecked(fold), earlier.map(asChecked));
    return losses.length > 0 && describeLosses(asChecked(fold), losses);
  });
  return fault ? fail(fault, showsEverything.advice) : pass(showsEverything.passed);
};

export const carriesFactsForward: AgentCheck = ({ folds }) => {
  const fault = firstFault(folds, ({ before, messages, calls }, earlier) => {
    const lost = factsLost(before, messages);
    const replied = factsIn(calls.flatMap(({ reply }) => reply?.message ?? []));
    const dropped = lost.filter((marker) => replied.has(marker));
    if (dropped.length > 0) return `the summariser reported ${listMarkers(dropped)}, which the fold left out.`;
    const kept = factsIn(earlier.at(-1)?.messages ?? []);
    const forgotten = lost.filter((marker) => kept.has(marker));
    return forgotten.length > 0 && `it lost what the fold before it kept: ${listMarkers(forgotten)}.`;
  });
  if (fault) return fail(fault, carriesForward.advice);
  const [first, second] = folds;
  if (!first || !second) return unproven("There was no second fold.");
  const lost = factsLost(first.before, first.messages);
  if (lost.length > 0) return unproven(`The first fold already lost ${listMarkers(lost)}: see shows-everything.`);
  return pass(`Every fact of the first fold was still there after ${folds.length - 1} more.`);
};
