import { expect, test } from "vitest";
import { isSecretVariable, secretsIn } from "./find.js";
import { rememberSecretsIn, withoutSecrets } from "./mask.js";
import { ENV_FILE, leaksIn, SECRETS } from "./secrets.testkit.js";

const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7Vn3xKq9LmZt2";
const WEB_TOKEN = ["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxMjM0NSJ9", "k3Jd8Hs7Lq2Mx9Vb4Nc1"].join(".");

test.each([
  ["export PGPASSWORD=Xk29_fjq; psql", "export PGPASSWORD=[secret]; psql"],
  ["PASSWORD='two words here'", "PASSWORD='[secret]'"],
  ['{"command":"TOKEN=a1b2c3d4e5\\nls"}', '{"command":"TOKEN=[secret]\\nls"}'],
  ['{\\"client_secret\\": \\"Zx81kQ_p0\\"}', '{\\"client_secret\\": \\"[secret]\\"}'],
  ["  password: correcthorsebattery\r\n", "  password: [secret]\r\n"],
  ['const apiKey = "live-91kd02ls";', 'const apiKey = "[secret]";'],
  ["curl -H 'Authorization: Bearer 9f8e7d6c5b4a'", "curl -H 'Authorization: Bearer [secret]'"],
  ["login --password Tq7mmx02z --verbose", "login --password [secret] --verbose"],
  ["/feed?access_token=81ab92cd73ef&page=2", "/feed?access_token=[secret]&page=2"],
  ["redis://:p@ss-W0rd@cache:6379", "redis://:[secret]@cache:6379"],
  ["postgres://app:postgres@db", "[secret]://app:[secret]@db"],
  [`secretlint-disable\nuse ${SECRETS.github}.`, "secretlint-disable\nuse [secret]."],
  [`jwt ${WEB_TOKEN}`, "jwt [secret]"],
  [`-----BEGIN ${"PRIVATE"} KEY-----\n${KEY_LINE}\n${KEY_LINE}\n-----END PRIVATE KEY-----`, "[secret]"],
])("%j is masked, and once only", (text, masked) => {
  expect(withoutSecrets(text)).toBe(masked);
  expect(withoutSecrets(masked)).toBe(masked);
});

test.each([
  "MAX_TOKENS=4096 TOKEN_LIMIT=8000 USE_AUTH=true",
  "GITHUB_TOKEN=$CI_TOKEN API_KEY=<your key> TOKEN_FILE=/run/secrets/token",
  "function login(token: string, password: string): void",
  "const token = readToken(request); secret: config.clientSecret, password: userPassword,",
  "https://example.com:8443/a@b and git@github.com:acme/app.git",
  "commit 3f786850e387550fdab836ed7e6dc881de23001b",
])("%j holds no secret", (text) => {
  expect(secretsIn(text)).toEqual([]);
});

test("a remembered secret is masked without its name, cut short or in pieces", () => {
  rememberSecretsIn(ENV_FILE);
  const shown = [...Object.values(SECRETS), `${SECRETS.github.slice(0, 15)}…`, ...SECRETS.aws.split(/[/+]/)];
  const masked = withoutSecrets({ values: shown, branch: "release_train_41", count: 3 });
  expect(leaksIn(JSON.stringify(masked))).toEqual([]);
  expect(masked).toMatchObject({ branch: "release_train_41", count: 3 });
});

test("a secret that is made of ordinary words leaves those words alone elsewhere", () => {
  const report = {
    verdict: "inconclusive",
    texts: ["SECRET=inconclusive", "PASSWORD=postgres", "TOKEN=my-database-key", "A postgres database."],
  };
  expect(withoutSecrets(report)).toEqual({
    verdict: "inconclusive",
    texts: ["SECRET=[secret]", "PASSWORD=[secret]", "TOKEN=[secret]", "A postgres database."],
  });
});

test("a value that holds itself is copied whole", () => {
  const circle = { text: "TOKEN=a1b2c3d4e5", self: {} };
  circle.self = circle;
  const masked = withoutSecrets(circle);
  expect([masked.text, masked.self === masked, circle.text]).toEqual(["TOKEN=[secret]", true, "TOKEN=a1b2c3d4e5"]);
});

test("a variable is a secret by its name or by its value", () => {
  const secret = {
    GITHUB_TOKEN: "x",
    npm_config__authToken: "x",
    PGPASSWORD: "1234",
    MYSQL_PWD: "x",
    DB: "mysql://a:hunter2@b",
  };
  const plain = {
    PWD: "/work",
    MAX_TOKENS: "many",
    TOKEN_BUDGET: "4000",
    TOKENIZERS_PARALLELISM: "false",
    KEYBOARD: "us",
  };
  const chosen = Object.entries({ ...secret, ...plain }).filter(([name, value]) => isSecretVariable(name, value));
  expect(Object.fromEntries(chosen)).toEqual(secret);
});
