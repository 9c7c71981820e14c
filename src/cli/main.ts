#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { InputError, messageOf } from "../errors.js";

/** Loaded on demand, so that one command does not pay for the imports of the others. */
const COMMANDS: Record<string, () => Promise<{ register(program: Command): void }>> = {
  init: () => import("./init.js"),
  check: () => import("./check.js"),
  audit: () => import("./audit.js"),
  serve: () => import("./serve.js"),
  compare: () => import("./compare.js"),
};
const BAD_INPUT = 2;

const program = new Command("foldcheck")
  .description("Tests what an agent's context compaction forgets, what it costs and whether it keeps the prompt cache.")
  .version(createRequire(import.meta.url)("../../package.json").version)
  .exitOverride();

try {
  const chosen = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
  for (const [, load] of chosen.length > 0 ? chosen : Object.entries(COMMANDS)) (await load()).register(program);
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  } else {
    console.error(`foldcheck: ${messageOf(error)}`);
    process.exitCode = error instanceof InputError ? BAD_INPUT : 1;
  }
}
