import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

const LAYERS =
  "errors files strings group verdict text secrets stats conversation cache models wire agent compaction transcripts probes generators simulator trials subjects frameworks serve thread checks presentation experiment scenarios audit results compare report run vitest cli index".split(
    " ",
  );
const OWNERS = {
  openai: "models",
  "@anthropic-ai/sdk": "models",
  nock: "trials",
  vitest: "vitest",
  dotenv: "run",
  ai: "frameworks",
  langchain: "frameworks",
  "@langchain/core": "frameworks",
};

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const layerOf = (path) => path.split(/[/.]/)[0];
const sources = readdirSync(new URL(".", import.meta.url), { recursive: true }).filter((path) =>
  /(?<!\.test|\.testkit)\.ts$/.test(path),
);

function targetsIn(text) {
  // Text in backticks is generated code, such as the eval that `init` writes.
  const imports = text.replace(/`(?:[^`\\]|\\.)*`/gs, "").matchAll(/(?:\bfrom |\bimport\(|^import )"([^"]+)"/gm);
  return [...imports].map(([, target]) => target);
}

function breaches(path, text) {
  return targetsIn(text)
    .filter((target) => {
      if (target.startsWith("."))
        return LAYERS.indexOf(layerOf(posix.join(posix.dirname(path), target))) > LAYERS.indexOf(layerOf(path));
      const owner = Object.entries(OWNERS).find(([name]) => target === name || target.startsWith(`${name}/`))?.[1];
      return owner !== undefined && owner !== layerOf(path);
    })
    .map((target) => `${path} imports ${target}`);
}

test("imports run one way, and each confined library stays in its folder", () => {
  expect(new Set(sources.map(layerOf))).toEqual(new Set(LAYERS));
  expect(sources.flatMap((path) => breaches(path, read(path)))).toEqual([]);
});

function circlesIn(importsOf, path, trail = [], done = new Set()) {
  if (trail.includes(path)) return [[...trail.slice(trail.indexOf(path)), path].join(" > ")];
  if (done.has(path)) return [];
  done.add(path);
  return importsOf(path).flatMap((next) => circlesIn(importsOf, next, [...trail, path], done));
}

test("no file imports itself, through others or for a type", () => {
  const importsOf = (path) =>
    targetsIn(read(path))
      .filter((target) => target.startsWith("."))
      .map((target) => posix.join(posix.dirname(path), target).replace(/\.js$/, ".ts"));
  const done = new Set();
  expect(sources.flatMap((path) => circlesIn(importsOf, path, [], done))).toEqual([]);
  expect(circlesIn((path) => ({ a: ["b"], b: ["a"] })[path], "a")).toEqual(["a > b > a"]);
});

test("that check finds both kinds of breach", () => {
  expect(
    breaches(
      "cache/a.ts",
      'import { x } from "../models/model.js";\nimport nock from "nock";\nimport "../stats/rate.js";',
    ),
  ).toHaveLength(2);
});

const exportsOf = (path) =>
  [...read(path).matchAll(/export (?:type )?\{([^}]*)\}/g)]
    .flatMap(([, names]) => names.replaceAll("type ", "").match(/\w+/g))
    .sort();

// Each name is a promise to users: add to these lists with care, and never remove from them.
test("the exports of foldcheck", () => {
  expect(exportsOf("index.ts")).toMatchInlineSnapshot(`
    [
      "AgentOptions",
      "AnthropicConversation",
      "Attachment",
      "BuiltInName",
      "BuiltInOptions",
      "ChatMessage",
      "CheckId",
      "CheckOptions",
      "CheckReport",
      "CheckResult",
      "ColdRestartOptions",
      "ColdRestartResult",
      "CommandOptions",
      "Compacted",
      "Compactor",
      "CompactorInput",
      "CompactorOutput",
      "CompactorTool",
      "CompareOptions",
      "ComprehensionOptions",
      "ComprehensionResult",
      "ContinuationOptions",
      "ContinuationResult",
      "ContinuationTask",
      "FoldCostOptions",
      "FoldCostResult",
      "Gateway",
      "HindsightOptions",
      "HindsightResult",
      "InContextCacheOptions",
      "InContextCacheResult",
      "Json",
      "LoggedCompaction",
      "LoggedMessage",
      "LoggedTranscript",
      "Message",
      "Model",
      "ModelError",
      "ModelRequest",
      "Part",
      "Policy",
      "PolicyAction",
      "PolicyCost",
      "PolicyInput",
      "Probe",
      "ProbeClass",
      "ProbeContext",
      "ProbeSurvivalOptions",
      "ProbeSurvivalResult",
      "Reply",
      "RequestOptions",
      "ScenarioOptions",
      "ScenarioRun",
      "SentRequest",
      "SkippedFile",
      "StrategiesOptions",
      "StrategiesResult",
      "ToolSpec",
      "Trial",
      "Usage",
      "Verdict",
      "WhatIf",
      "agentCompactor",
      "askProbe",
      "builtInCompactor",
      "checkCompactor",
      "coldRestart",
      "commandCompactor",
      "comprehension",
      "continuation",
      "countTokens",
      "defineScenario",
      "foldContext",
      "foldCost",
      "fromAnthropic",
      "fromOpenAIChat",
      "fromOpenAIResponses",
      "hindsight",
      "inContextCache",
      "loadTranscript",
      "named",
      "probeSurvival",
      "readTranscripts",
      "strategies",
      "toAnthropic",
      "toOpenAIChat",
      "toOpenAIResponses",
      "whatIf",
      "withOwnClient",
    ]
  `);
});

test("the exports of foldcheck/vitest", () => {
  expect(exportsOf("vitest/index.ts")).toMatchInlineSnapshot(`
    [
      "EvalContext",
      "EvalOptions",
      "FoldcheckMatchers",
      "FoldcheckOptions",
      "FoldcheckReporter",
      "Settings",
      "expect",
      "foldcheck",
      "test",
    ]
  `);
});

test("the exports of the frameworks' entries", () => {
  const declaredIn = (path) =>
    [...read(path).matchAll(/^export (?:function|interface) (\w+)/gm)].map(([, name]) => name);
  expect(
    ["ai-sdk", "langchain"].map((entry) =>
      [...declaredIn(`frameworks/${entry}.ts`), ...exportsOf(`frameworks/${entry}.ts`)].sort(),
    ),
  ).toEqual([
    ["AiSdkFold", "aiSdkCompactor", "fromModelMessages", "prepareStepCompactor", "toModelMessages"],
    ["LangChainFold", "fromLangChain", "langChainCompactor", "middlewareCompactor", "toLangChain"],
  ]);
});

test("only its own entry loads a framework, also for a type", () => {
  const frameworksBehind = (entry) => {
    const reached = new Set([entry]);
    for (const path of reached) {
      if (!sources.includes(path)) continue;
      for (const target of targetsIn(read(path)))
        reached.add(target.startsWith(".") ? posix.join(posix.dirname(path), target).replace(/\.js$/, ".ts") : target);
    }
    return [
      ...new Set([...reached].flatMap((name) => /^(ai$|langchain$|@langchain\/core)/.exec(name)?.[0] ?? [])),
    ].sort();
  };
  expect(["index.ts", "vitest/index.ts", "cli/main.ts"].flatMap(frameworksBehind)).toEqual([]);
  expect(frameworksBehind("frameworks/ai-sdk.ts")).toEqual(["ai"]);
  expect(frameworksBehind("frameworks/langchain.ts")).toEqual(["@langchain/core", "langchain"]);
});
