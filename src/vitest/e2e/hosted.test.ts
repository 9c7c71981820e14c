import { expect, test } from "vitest";
import { drawFrom } from "../../probes/draw.js";
import { evalFile, project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

const survival = evalFile(
  `expect(await foldcheck.probeSurvival({ ...settings, model, arms: ["incremental"], reportAt: [4] })).toPass();`,
);
const MODELS = {
  ANTHROPIC: "anthropic/claude-sonnet-5-5",
  OPENAI: "openai/gpt-6.2-sol",
  DEEPSEEK: "deepseek/deepseek-flash",
};
const at = (name, { url }) => ({ [`${name}_BASE_URL`]: url, [`${name}_API_KEY`]: `MARKER-${name}-key` });
const sonnetAt = (server) => ({ LIVE: "1", MODELS: MODELS.ANTHROPIC, ...at("ANTHROPIC", server) });

const status =
  (code) =>
  ({ response }) =>
    response
      .writeHead(code, { "retry-after-ms": "1", "content-type": "application/json" })
      .end('{"error":{"message":"try later"}}');
const FAULTS = [
  status(429),
  status(500),
  status(529),
  () => "hang",
  ({ response, reply }) => response.write(reply.slice(0, 200), () => response.destroy()),
  ({ response, reply }) => response.end(reply.slice(0, reply.length / 2)),
];

test("faults in a fifth of the calls leave every score unchanged or marked error", async () => {
  const draw = drawFrom(1, "faults");
  const injected = new Set();
  let faulty = false;
  const server = await provider((call) => {
    if (!faulty || draw.int(1, 5) > 1) return false;
    const fault = draw.pick(FAULTS);
    injected.add(fault);
    return fault(call);
  });
  const user = project({ "evals/mine.eval.ts": survival });
  const variables = {
    ...server.local,
    MODELS: "local/a,local/a@messages,local/a@responses",
    TRIALS: "1",
    CALL_TIMEOUT: "2s",
    CONCURRENCY: "4",
  };
  const scores = () => user.report().results.map(({ verdict, arms }) => ({ verdict, outcomes: arms[0].outcomes }));
  expect((await user.start(variables)).exitCode).toBe(0);
  const clean = scores();
  faulty = true;
  await user.start(variables);
  expect(injected.size).toBe(FAULTS.length);
  expect(scores()).toEqual(
    clean.map((score, index) => (scores()[index].verdict === "error" ? scores()[index] : score)),
  );
  expect(scores().map(({ verdict }) => verdict)).toContain("pass");
});

test("a provider that stays down is an error, with no score and no fixture", async () => {
  const { local } = await provider((call) => call.index > 8 && status(503)(call));
  const user = project({ "evals/mine.eval.ts": survival });
  expect((await user.start({ ...local, RECORD: "1" })).exitCode).toBe(1);
  expect(user.report().results).toMatchObject([
    { verdict: "error", reason: expect.stringContaining("HTTP 503"), arms: [{ outcomes: [] }] },
  ]);
  expect(user.texts("fixtures")).toEqual({});
});

test("a key goes only to its own provider, and into no file", async () => {
  const names = Object.keys(MODELS);
  const echoKey = ({ body, headers, response }) =>
    body.includes("echo") &&
    response
      .writeHead(400)
      .end(JSON.stringify({ error: { message: `bad ${headers.authorization} of org-MARKER0123456789` } }));
  const servers = await Promise.all([...names, "LOCAL"].map(() => provider(echoKey)));
  const read = {
    OPENAI: ["ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"],
    ANTHROPIC: [
      "AUTH_TOKEN",
      "WEBHOOK_SIGNING_KEY",
      "PROFILE",
      "CONFIG_DIR",
      "IDENTITY_TOKEN",
      "IDENTITY_TOKEN_FILE",
      "FEDERATION_RULE_ID",
      "ORGANIZATION_ID",
      "SERVICE_ACCOUNT_ID",
      "WORKSPACE_ID",
    ],
  };
  const markers = Object.entries(read).flatMap(([sdk, suffixes]) => [
    ...suffixes.map((suffix) => [`${sdk}_${suffix}`, "MARKER-other"]),
    [`${sdk}_CUSTOM_HEADERS`, "x-secret: MARKER-header"],
    [`${sdk}_LOG`, "debug"],
  ]);
  const user = project({
    "evals/mine.eval.ts":
      evalFile(`const ask = (content) => model.complete({ messages: [{ role: "user", content }], maxOutputTokens: 99 });
      await ask("hi");
      expect.fail(await ask("echo").catch((error) => error.message));`),
  });
  const { all } = await user.start({
    LIVE: "1",
    RECORD: "1",
    MODELS: [...Object.values(MODELS), "deepseek/deepseek-flash@messages", "local/a", "local/a@messages"].join(),
    LOCAL_BASE_URL: servers[3].url,
    ...Object.fromEntries(markers),
    ...Object.assign({}, ...names.map((name, index) => at(name, servers[index]))),
  });
  const seen = servers.map(({ calls }) => [
    ...new Set(JSON.stringify(calls.map(({ headers, body }) => [headers, body])).match(/MARKER[\w-]*/g)),
  ]);
  expect(seen).toEqual([...names.map((name) => [`MARKER-${name}-key`]), []]);
  const written = user.texts("fixtures", "reports", ".foldcheck");
  expect(Object.keys(written).filter((path) => path.startsWith("fixtures"))).toHaveLength(6);
  expect(all).toContain("bad Bearer [key]");
  expect(JSON.stringify([all, written])).not.toContain("MARKER");
});

test("a dry run sends nothing and needs no key, and a run above the budget does not start", async () => {
  const server = await provider();
  const user = project({ "evals/mine.eval.ts": survival });
  const dry = await user.start({ DRY_RUN: "1", MODELS: MODELS.ANTHROPIC, TRIALS: "2" });
  expect(dry).toMatchObject({
    exitCode: 0,
    all: expect.stringMatching(/Estimate: \d+ calls, [\d,]+ tokens, \$0\.\d+/),
  });
  const [{ costUsd }] = JSON.parse(user.read("reports/estimate.json")).rows;
  const refused = await user.start({ ...sonnetAt(server), TRIALS: "2", BUDGET_USD: (costUsd * 0.95).toFixed(4) });
  expect(refused).toMatchObject({
    exitCode: 1,
    all: expect.stringMatching(/nothing was sent. It fits with SCALE=small/),
  });
  expect(server.calls).toEqual([]);
});

test("a run that reaches its budget reports what it measured, and the budget still holds when it is resumed", async () => {
  // The oracle caches nothing, so the run costs far more than its estimate.
  const server = await provider();
  const user = project({ "evals/mine.eval.ts": survival });
  const variables = { ...sonnetAt(server), SCALE: "small", TRIALS: "2", CONCURRENCY: "1", BUDGET_USD: "0.2" };
  expect(await user.start(variables)).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("Stopped at the budget"),
  });
  const [stopped] = user.report().results;
  expect(stopped).toMatchObject({ verdict: "error", arms: [{ retention: { total: 10 } }] });
  expect(stopped.spend.costUsd).toBeLessThanOrEqual(0.2);
  expect(server.calls[0].body).toContain("get_time");

  expect(await user.start({ ...variables, RESUME: "1" })).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("Stopped at the budget"),
  });
  expect((await user.start({ ...variables, RESUME: "1", BUDGET_USD: "1" })).exitCode).toBe(0);
});
