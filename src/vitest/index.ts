export type { Settings } from "../experiment/settings.js";
export type { EvalOptions } from "../run/cases.js";
export type { EvalContext } from "../run/run-case.js";
export { expect, type FoldcheckMatchers } from "./matchers.js";
export { type FoldcheckOptions, foldcheck } from "./plugin.js";
export { FoldcheckReporter } from "./reporter.js";
export { test } from "./test.js";
