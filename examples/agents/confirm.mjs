// Runs each setting that the audit prints on the real agent, and holds the what-if to what the agent then does.
// Usage: node confirm.mjs [AGENT...], in a network namespace that has only loopback. It exits 1 if a row fails.
import { rmSync } from "node:fs";
import { markdownTable } from "markdown-table";
import { agentOf } from "../../dist/audit/agents/agents.js";
import { whatIf } from "../../dist/index.js";
import { AGENTS, runSession } from "./session.mjs";

/** Long enough that one fold more or less, which is a matter of where the script ends, is under 15% at the lower trigger. */
const TURNS = Number(process.env.TURNS ?? 14);
const TRIGGERS = [70_000, 110_000];
const INSTRUCTION = "List each file with uncommitted edits.";
const homes = [];

const within = (share, figure, truth) => Math.abs(figure - truth) <= share * truth;

async function run(agent, options) {
  const session = await runSession(agent, options);
  homes.push(session.home);
  return session;
}

/** The last turn before each run of summary requests. */
function foldsOf({ requests }) {
  return requests.filter(({ purpose }, at) => purpose === "turn" && requests[at + 1]?.purpose === "summary");
}

async function predict({ logs }, triggerTokens) {
  const { policies, tradeOffs } = await whatIf(logs, { triggerTokens });
  return { ...policies.find(({ policy }) => policy === "your sizes"), settings: tradeOffs.ownSettings };
}

/** Each trigger is predicted from the agent's defaults, and again from the log that the other trigger left. */
async function triggerRows(agent) {
  const defaults = await run(agent, { turns: TURNS });
  const instruction = agentOf(agent).instruction(INSTRUCTION, [{ provider: "foldcheck" }]);
  const sessions = [];
  for (const trigger of TRIGGERS) {
    const { settings } = await predict(defaults, trigger);
    sessions.push(await run(agent, { turns: TURNS, settings: [...settings, ...instruction] }));
  }
  const rows = [];
  for (const [index, trigger] of TRIGGERS.entries()) {
    const { requests } = sessions[index];
    const sizes = foldsOf(sessions[index]).map(({ tokens }) => tokens);
    const usd = requests.reduce((sum, request) => sum + (request.purpose === "title" ? 0 : request.usd), 0);
    const told = requests.every(({ purpose, text }) => purpose !== "summary" || text.includes(INSTRUCTION));
    const predicted = [await predict(defaults, trigger), await predict(sessions.at(index - 1), trigger)];
    const holds =
      sizes.length > 0 &&
      told &&
      sizes.every((size) => within(0.1, size, trigger)) &&
      predicted.every(
        ({ compactions, costUsd }) => within(0.15, compactions, sizes.length) && within(0.15, costUsd, usd),
      );
    rows.push([
      ...[`${agent} ${agentOf(agent).version}`, trigger, `${Math.min(...sizes)} to ${Math.max(...sizes)}`],
      ...[sizes.length, predicted.map(({ compactions }) => compactions).join(", ")],
      ...[usd.toFixed(2), predicted.map(({ costUsd }) => costUsd.toFixed(2)).join(", ")],
      ...[told ? "yes" : "no", holds ? "pass" : "FAIL"],
    ]);
  }
  return rows;
}

/** The short lifetime is the default, so it is set on top of something that asks for the long one. */
async function lifetimeRows(agent) {
  const { lifetime: settingFor } = agentOf(agent);
  const asksForLong = { file: "~/.profile", text: "export ENABLE_PROMPT_CACHING_1H=1 PI_CACHE_RETENTION=long" };
  const rows = [];
  for (const lifetime of settingFor ? ["long", "short"] : []) {
    const settings = [...(lifetime === "short" ? [asksForLong] : []), ...settingFor(lifetime)];
    const { usage, longWrite } = (await run(agent, { turns: 2, settings })).requests.at(-1);
    const holds = usage.cacheWrite > 0 && longWrite === (lifetime === "long" ? usage.cacheWrite : 0);
    rows.push([agent, lifetime, usage.cacheWrite, longWrite, holds ? "pass" : "FAIL"]);
  }
  return rows;
}

const [triggers, lifetimes] = [[], []];
try {
  for (const agent of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(AGENTS)) {
    triggers.push(...(await triggerRows(agent)));
    lifetimes.push(...(await lifetimeRows(agent)));
  }
} finally {
  for (const home of homes) rmSync(home, { recursive: true });
}
const titles = ["Agent", "Trigger", "Last prompt before a fold", "Folds", "Predicted", "Bill, $", "Predicted, $"];
console.log(markdownTable([[...titles, "Instruction sent", "Verdict"], ...triggers]));
console.log(`\n${markdownTable([["Agent", "Lifetime", "Tokens written", "For an hour", "Verdict"], ...lifetimes])}`);
process.exitCode = [...triggers, ...lifetimes].some((row) => row.at(-1) === "FAIL") ? 1 : 0;
