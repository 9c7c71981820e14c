import { expect, test } from "vitest";
import { mineCall } from "./calls.js";
import { eachLongLine, trafficText } from "./text.js";
import { valuesIn } from "./values.js";
import { WordFinder } from "./words.js";

const mine = (name: string, input: unknown) =>
  mineCall({ type: "tool-call", id: "c", name, arguments: typeof input === "string" ? input : JSON.stringify(input) });

test("takes each kind of value from a call's strings, and none from its keys", () => {
  const command = "cd /srv && CI=1 ./bin/golangci-lint run --new-from-rev=4f2a9c1 src/résumé.go | xargs_not";
  const call = mine("Bash", {
    command,
    some_key: ["x\nretryBudget = queue.MAX_DEPTH + 48213; HTTPServer PAY-88"],
  });
  const values = call.values();
  expect(Object.fromEntries(values)).toMatchObject({
    "golangci-lint": "command",
    "--new-from-rev": "flag",
    "4f2a9c1": "number",
    "résumé.go": "file",
    retryBudget: "identifier",
    MAX_DEPTH: "identifier",
    HTTPServer: "identifier",
    "PAY-88": "identifier",
    48213: "number",
  });
  expect(values.has("some_key") || values.has("nretryBudget")).toBe(false);
});

test("prose, short names and properties are not values", () => {
  expect([...valuesIn("Update the well-known facade. console.log(a.b, isOk, 404, \\nWarning)").keys()]).toEqual([]);
  expect([...valuesIn("/var/app.d/error.log and C:\\app\\Makefile").keys()]).toEqual(["error.log", "Makefile"]);
});

test("finds a value as a whole word, in any script's prose, and never as a line number", () => {
  const sought = new Set(["hooks.go", "retryBudget", "1204", "8080", "--force", "maxDepth"]);
  const text = "修改了hooks.go文件 `cfg.retryBudget`. git_hooks.go --force-with-lease maxDepths\n  1204→port 8080";
  expect([...new WordFinder(sought).in(text)]).toEqual(["hooks.go", "retryBudget", "8080"]);
});

test("a line is the same under any numbering, and inside a JSON envelope", () => {
  const line = "const retryBudget = attempts * 2;";
  const text = ["", "    12→  ", "12\t", "12:", "src/a-b.ts:12:\t", "src/a.ts-13-"]
    .map((start) => start + line)
    .join("\r\n");
  const keys: string[] = [];
  eachLongLine(trafficText({ role: "tool", toolCallId: "c", content: JSON.stringify({ output: text }) }), (key) =>
    keys.push(key),
  );
  expect(keys).toEqual(Array(6).fill(line));
});

// With a pattern that backtracks, any of these would run for minutes.
test.each(["a", "aB", "a.", "-", " ", "1", "1:", '"', "[", "a/", "a_", "read"])(
  "a huge run of %j is passed",
  (unit) => {
    const text = `${unit.repeat(200_000)} retryBudget`;
    expect(mine(text, { command: text }).values().has("retryBudget")).toBe(true);
    expect(mine("x", text).values().has("retryBudget")).toBe(true);
    expect(new WordFinder(["retryBudget"]).in(text).size).toBe(1);
    eachLongLine(text, (key) => expect(key.length).toBeLessThan(100));
  },
);
