// Measures each figure beside its baseline. Usage: npm run bench [-- offline calls growth audit losses check]
import { cpSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { markdownTable } from "markdown-table";
import { fillerCode } from "../dist/generators/v1/filler.js";
import { drawFrom } from "../dist/probes/draw.js";
import { benchAudit, benchLosses, FORMATS } from "./audit.mjs";
import { benchRequests, REQUEST_FORMATS } from "./requests.mjs";
import { CHECKOUT, install, medians, vitest, write } from "./vitest.mjs";

const CALLS = 2000;
const root = mkdtempSync(join(tmpdir(), "foldcheck-bench-"));
const server = execa(process.execPath, [join(CHECKOUT, "bench/server.mjs")], { reject: false });
const url = `http://127.0.0.1:${(await server.iterable().next()).value}/v1`;
const LIVE = { LIVE: "1", MODELS: "local/instant", LOCAL_BASE_URL: url, LOCAL_WINDOW: "10000000", CONCURRENCY: "4" };

const seconds = (value) => `${value.toFixed(2)} s`;
const times = (ours, baseline) => `${(ours / baseline).toFixed(2)}×`;
const timed = (work) =>
  `const start = performance.now(); ${work}; console.log("work took " + (performance.now() - start) / 1000);`;
const evalOf = (
  body,
) => `import * as foldcheck from "foldcheck"; import { expect, test } from "foldcheck/vitest"; import pMap from "p-map";
  test("bench", { takesTranscript: true }, async ({ model }) => { ${body} });`;
const callLoop = (call) =>
  timed(`const order = Array.from({ length: ${CALLS} }, (_, index) => index);
    if (process.env.REVERSE) order.reverse();
    const text = ${JSON.stringify(fillerCode(drawFrom(1, "bench"), 10_000))};
    await pMap(order, async (index) => { const messages = [{ role: "user", content: index + text }]; expect(${call}).toBe("A short reply."); }, { concurrency: 4 })`);

async function offline() {
  write(root, "empty.test.js", 'import { test } from "vitest"; test("nothing", () => {});');
  for (const folder of ["evals", "fixtures", "__snapshots__"])
    cpSync(join(CHECKOUT, folder), join(root, folder), { recursive: true });
  const [source, installed, empty] = await medians([
    () => vitest(CHECKOUT, ["--project", "evals"], { REPORT_DIR: join(root, "reports") }),
    () => vitest(root, ["evals/"]),
    () => vitest(root, ["--config", "plain.config.js", "empty"]),
  ]);
  const row = (work, ours) => [
    work,
    `${seconds(ours.seconds)}, ${Math.round(ours.peakRssMb)} MB`,
    `an empty Vitest run: ${seconds(empty.seconds)}, ${Math.round(empty.peakRssMb)} MB`,
    times(ours.seconds, empty.seconds),
    "8×, 450 MB",
  ];
  return [
    row("The eight evals offline, in this checkout", source),
    row("The same on the installed package", installed),
  ];
}

async function calls() {
  write(root, "calls.eval.js", evalOf(callLoop("(await model.complete({ messages, maxOutputTokens: 9 })).text")));
  write(
    root,
    "sdk.test.js",
    `import OpenAI from "openai"; import pMap from "p-map"; import { expect, test } from "vitest";
    const client = new OpenAI({ baseURL: "${url}", apiKey: "none" });
    async function ask(messages) {
      let text = "";
      for await (const chunk of await client.chat.completions.create({ model: "instant", messages, max_tokens: 9, stream: true })) text += chunk.choices[0]?.delta.content ?? "";
      return text;
    }
    test("bench", { timeout: 0 }, async () => { ${callLoop("await ask(messages)")} });`,
  );
  const [ours, sdk] = await medians([
    () => vitest(root, ["calls"], LIVE),
    () => vitest(root, ["--config", "plain.config.js", "sdk"]),
  ]);
  await vitest(root, ["calls"], { ...LIVE, RECORD: "1" });
  const [replay] = await medians([() => vitest(root, ["calls"], { REVERSE: "1" })]);
  return [
    [
      "2,000 live calls of 10 KB, the whole run",
      seconds(ours.seconds),
      `the bare SDK in Vitest: ${seconds(sdk.seconds)}`,
      times(ours.seconds, sdk.seconds),
      "1.25×",
    ],
    [
      "The same, the calls alone",
      seconds(ours.workSeconds),
      seconds(sdk.workSeconds),
      times(ours.workSeconds, sdk.workSeconds),
      "",
    ],
    [
      "The same replayed in reverse order, the whole run",
      `${((replay.seconds / CALLS) * 1000).toFixed(2)} ms a call`,
      "",
      "",
      "5 ms",
    ],
  ];
}

function transcriptOf(rounds) {
  const draw = drawFrom(1, "transcript");
  const messages = Array.from({ length: rounds }, () => [
    { role: "user", content: fillerCode(draw, 4000) },
    { role: "assistant", content: "Read." },
  ]);
  write(root, `${rounds}.json`, JSON.stringify(messages.flat()));
  return `${rounds}.json`;
}

async function growth() {
  const cases = [
    [
      "generations, incremental arm (8 to 80)",
      'foldCost({ model, scale: "medium", arms: ["incremental"] })',
      (factor) => ({ GENS: String(8 * factor) }),
    ],
    ["trials (2 to 20)", 'probeSurvival({ model, scale: "medium" })', (factor) => ({ TRIALS: String(2 * factor) })],
    [
      "transcript (0.2 to 2 MB)",
      'strategies({ model, scale: "full", compactors: ["sequential-rolling", "parallel-stitch", "prune"] })',
      (factor) => ({ TRANSCRIPT: transcriptOf(50 * factor) }),
    ],
  ];
  const rows = [];
  for (const [name, scenario, variablesAt] of cases) {
    write(root, "growth.eval.js", evalOf(timed(`expect((await foldcheck.${scenario}).verdict).not.toBe("error")`)));
    const measure = async (factor) => {
      const folder = join(root, "fixtures/growth/local-instant");
      rmSync(folder, { recursive: true, force: true });
      await vitest(root, ["growth"], { ...LIVE, RECORD: "1", ...variablesAt(factor) });
      const [replay] = await medians([() => vitest(root, ["growth"])], 3);
      return { seconds: replay.workSeconds, megabytes: statSync(join(folder, readdirSync(folder)[0])).size / 1e6 };
    };
    const [one, ten] = [await measure(1), await measure(10)];
    const shown = (run) => `${seconds(run.seconds)}, ${run.megabytes.toFixed(2)} MB`;
    rows.push([
      `Ten times the ${name}: replay time, fixture`,
      shown(ten),
      shown(one),
      `${times(ten.seconds, one.seconds)}, ${times(ten.megabytes, one.megabytes)}`,
      "12×",
    ]);
  }
  return rows;
}

function requests() {
  return Object.keys(REQUEST_FORMATS).flatMap((format) => {
    const [small, large] = [20, 200].map((megabytes) => benchRequests(format, megabytes));
    const [name, used] = [`\`audit\` of 200 MB of requests, ${format}`, `${seconds(large.ours)} of CPU`];
    const parsing = `reading and \`JSON.parse\`: ${seconds(large.baseline)}`;
    return [
      [name, `${used}, ${Math.round(large.peakRssMb)} MB`, parsing, times(large.ours, large.baseline), "3×, 400 MB"],
      [name, used, `20 MB: ${seconds(small.ours)}`, times(large.ours, small.ours), "12×"],
    ];
  });
}

function audit() {
  return [undefined, ...Object.keys(FORMATS)].map((format) => {
    const { ours, baseline, peakRssMb } = benchAudit({ megabytes: 1000, files: format ? 1 : 500, format });
    return [
      `\`audit\` of 1 GB in ${format ? `the ${format} format` : "500 files"}`,
      `${seconds(ours)} of CPU, ${Math.round(peakRssMb)} MB`,
      `reading and \`JSON.parse\`: ${seconds(baseline)}`,
      times(ours, baseline),
      "1.2×, 300 MB",
    ];
  });
}

function losses() {
  const [one, ten] = [benchLosses(20), benchLosses(200)];
  const shown = (run) => `${seconds(run.cpuSeconds)} of CPU, ${Math.round(run.rssMb)} MB`;
  const rows = (flags, run, target) => [
    [
      `\`audit ${flags}\` of one 200 MB log`,
      shown(ten[run]),
      `a plain audit: ${shown(ten.plain)}`,
      times(ten[run].cpuSeconds, ten.plain.cpuSeconds),
      target,
    ],
    [
      "The same against a tenth of the log",
      shown(ten[run]),
      shown(one[run]),
      ["cpuSeconds", "rssMb"].map((figure) => times(ten[run][figure], one[run][figure])).join(", "),
      "12×",
    ],
  ];
  return [...rows("--losses", "losses", "3×"), ...rows("--losses --what-if", "both", "5×")];
}

async function check() {
  const way = (name) => async () => ({
    seconds: Number((await execa(process.execPath, [join(CHECKOUT, "bench/check.mjs"), name])).stdout),
  });
  const [own, persistent] = await medians([way("in-process"), way("persistent")], 3);
  const row = (work, ours, target) => [
    work,
    seconds(ours.seconds),
    `in process: ${seconds(own.seconds)}`,
    times(ours.seconds, own.seconds),
    target,
  ];
  return [
    row("`check --persistent` of a command that imports two SDKs", persistent, "1.5×"),
    row("The same, started for each fold", await way("each-fold")(), ""),
  ];
}

try {
  install(root);
  const chosen = process.argv.slice(2);
  const rows = [];
  for (const part of [offline, calls, growth, audit, requests, losses, check].filter(
    ({ name }) => chosen.length === 0 || chosen.includes(name),
  )) {
    console.error(`Measuring: ${part.name}`);
    rows.push(...(await part()));
  }
  console.log(
    markdownTable([["Work", "Measured", "Baseline", "Ratio", "Target"], ...rows], { alignDelimiters: false }),
  );
  console.log(`\n${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
} finally {
  server.kill();
  rmSync(root, { recursive: true, force: true });
}
