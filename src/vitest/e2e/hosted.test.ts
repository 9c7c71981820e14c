import { expect, test } from "vitest";
import { provider } from "../../run/provider.testkit.js";
import { evalFile, installed } from "./project.testkit.js";

const survival = evalFile(`expect(await foldcheck.probeSurvival({ model, arms: ["incremental"] })).toPass();`);
const MODELS = {
  ANTHROPIC: "anthropic/claude-sonnet-5-5",
  OPENAI: "openai/gpt-6.2-sol",
  DEEPSEEK: "deepseek/deepseek-flash",
};
const at = (name, { url }) => ({ [`${name}_BASE_URL`]: url, [`${name}_API_KEY`]: `MARKER-${name}-key` });
const sonnetAt = (server) => ({ LIVE: "1", MODELS: MODELS.ANTHROPIC, ...at("ANTHROPIC", server) });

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
  const user = installed({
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
  const user = installed({ "evals/mine.eval.ts": survival });
  const dry = await user.start({ DRY_RUN: "1", MODELS: MODELS.ANTHROPIC, TRIALS: "2" });
  expect(dry).toMatchObject({
    exitCode: 0,
    all: expect.stringMatching(/Estimate: \d+ calls, [\d,]+ tokens, \$0\.\d+/),
  });
  const [{ costUsd }] = JSON.parse(user.read("reports/estimate.json")).rows;
  const refused = await user.start({ ...sonnetAt(server), TRIALS: "2", BUDGET_USD: (costUsd + 0.04).toFixed(4) });
  expect(refused).toMatchObject({
    exitCode: 1,
    all: expect.stringMatching(/reserves \$0\.08\d* for thinking.*nothing was sent. It fits with SCALE=small/),
  });
  expect(server.calls).toEqual([]);
});
