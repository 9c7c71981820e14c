import { type Compactor, named } from "../compaction/compactor.js";
import { type Fold, type FoldRequest, fold } from "../compaction/fold.js";
import { type Model, wrapModel } from "../models/model.js";
import { routedTo } from "../trials/routing.js";
import { compactorName } from "./options.js";
import type { ScenarioRun } from "./run.js";

function refusing(model: Model): Model {
  return wrapModel(model, () => {
    throw new Error(
      "The compactor called the test's model, but the summaries are another model's. Call the `model` in the compactor's input.",
    );
  });
}

/** A fold in the generator's wording. A compactor that closes over the test's model is billed like any other. */
export async function runFold(run: ScenarioRun, compactor: Compactor, request: FoldRequest): Promise<Fold> {
  const { summaries: wording, routesCalls } = run.generator;
  run.compactors.add(compactorName(compactor));
  const routed = named(compactor.name, (input) =>
    routedTo(input.model.id === run.options.model.id ? input.model : refusing(input.model), () => compactor(input)),
  );
  const done = await fold(routesCalls ? routed : compactor, {
    ...request,
    wording,
    firstGateway: run.generator.version === 1,
  });
  run.note(...done.warnings);
  return done;
}
