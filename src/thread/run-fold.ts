import { type Compactor, compactorName, named } from "../compaction/compactor.js";
import { type FoldRequest, fold } from "../compaction/fold.js";
import { type Model, wrapModel } from "../models/model.js";
import { routedTo } from "../trials/routing.js";
import { type FoldRecord, recordOf } from "./record.js";
import type { ThreadRun } from "./run.js";

function refusing(model: Model): Model {
  return wrapModel(model, () => {
    throw new Error(
      "The compactor called the test's model, but the summaries are another model's. Call the `model` in the compactor's input.",
    );
  });
}

/** A call with a smaller output budget asks for a label or a title. */
const SMALLEST_SUMMARY_BUDGET = 100;

/**
 * The simulator answers a call of no stated purpose with one sentence, which would make a user's compactor look
 * cheaper than a built-in one. So it gets a summary, no longer than a built-in one's.
 */
function summarising({ model, target }: FoldRequest): Model {
  if (model.evidence !== "simulated") return model;
  const longestSummary = Math.ceil(Math.min(2000, target / 6));
  return wrapModel(model, (request, send) =>
    request.purpose || request.maxOutputTokens < SMALLEST_SUMMARY_BUDGET
      ? send(request)
      : send({ ...request, purpose: "summary", longestSummary }),
  );
}

/** A fold in the generator's wording. A compactor that closes over the test's model is billed like any other. */
export async function runFold(run: ThreadRun, compactor: Compactor, request: FoldRequest): Promise<FoldRecord> {
  const { summaries: wording, routesCalls } = run.generator;
  run.compactors.add(compactorName(compactor));
  const routed = named(compactor.name, (input) =>
    routedTo(input.model.id === run.options.model.id ? input.model : refusing(input.model), () => compactor(input)),
  );
  const done = await fold(routesCalls ? routed : compactor, {
    ...request,
    model: summarising(request),
    wording,
    beforeWorkspaces: run.beforeWorkspaces,
    timeoutMs: run.options.compactorTimeoutMs,
    firstGateway: run.generator.version === 1,
    plainGateway: run.generator.version < 3,
    placeholdersOnly: !run.generator.sendsAttachments,
  });
  run.note(...done.warnings);
  return recordOf({ ...request, before: request.messages }, done);
}
