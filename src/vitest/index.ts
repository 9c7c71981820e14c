export type { EvalOptions } from "./cases.js";
export { expect, type FoldcheckMatchers } from "./matchers.js";
export { type FoldcheckOptions, foldcheck } from "./plugin.js";
export { FoldcheckReporter } from "./reporter.js";
export type { EvalContext } from "./run-case.js";
export type { Settings } from "./settings/experiment.js";
export { test } from "./test.js";
