import { AsyncLocalStorage } from "node:async_hooks";
import { type Model, wrapModel } from "../models/model.js";

// A test has one `model`, which its code may wrap, rebuild or close over, and many trials, each with its own
// recording and meter. So the test's model sends each call to whichever trial or fold is running.

const routes = new AsyncLocalStorage<Model>();

/** Within `task`, calls on the test's model go to `model`. */
export function routedTo<T>(model: Model, task: () => T): T {
  return routes.run(model, task);
}

/** The model that a test is given. `own` answers the calls that are made outside any trial. */
export function testModel(own: Model): Model {
  const current = (): Required<Model> => (routes.getStore() ?? own) as Required<Model>;
  return {
    ...own,
    complete: (request) => current().complete(request),
    ...(own.compact && { compact: (request) => current().compact(request) }),
  };
}

/** `given`, as a scenario got it from the test, with the calls that reach the test's model answered by `inner`. */
export function through(given: Model, inner: Model): Model {
  return wrapModel(given, (request, send) => routedTo(inner, () => send(request)));
}
