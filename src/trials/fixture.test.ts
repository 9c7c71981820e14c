import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { user } from "../conversation/message.js";
import { fillerCode } from "../generators/v1/filler.js";
import { v1 } from "../generators/v1/generator.js";
import { resolveProfile } from "../models/resolve.js";
import { drawFrom } from "../probes/draw.js";
import { scratchFolder } from "../scratch.testkit.js";
import { joinEvents, splitEvents } from "./events.js";
import { readFixture, writeFixture } from "./fixture.js";
import { offline } from "./offline.js";
import { createPacker, createUnpacker } from "./pack.js";
import { replaySource } from "./replay-source.js";

const id = "local/m";
const header = {
  measurement: 2,
  generator: v1,
  test: "t",
  model: id,
  server: "s",
  recordedAt: "2026-01-01",
  settings: {},
  defaults: { scale: "small", seed: 1, reasoning: "off" },
  profiles: { [id]: { ...resolveProfile(id), stream: false } },
  results: [],
};
const exchange = (texts, answer = "ok") => ({
  endpoint: "chat/completions",
  request: JSON.stringify({ model: "m", messages: texts.map(user), max_tokens: 5 }),
  status: 200,
  contentType: "application/json",
  response: JSON.stringify({
    choices: [{ message: { content: answer }, finish_reason: "stop" }],
    usage: { prompt_tokens: 3, completion_tokens: 1 },
  }),
  startedAt: 5,
  durationMs: 700,
});
const fixtureOf = (exchanges) => ({ ...header, trials: { one: { values: { nonce: "1" }, exchanges } } });

async function saved(exchanges) {
  const path = join(scratchFolder(), "f.json");
  await writeFixture(path, fixtureOf(exchanges));
  return path;
}

test("packing loses nothing, not even data that looks packed", () => {
  const text = fc
    .array(fc.constantFrom("\n", "}", "a line that is long enough to be worth pointing at", "\ud83d"), {
      maxLength: 30,
    })
    .map((pieces) => pieces.join(""));
  const value = fc.jsonValue({
    maxDepth: 4,
    stringUnit: fc.oneof(text, fc.constantFrom("$lines", "$items", "$object", "messages", "__proto__")),
  });
  const tricky = fc.dictionary(
    fc.constantFrom("$lines", "$items", "$object", "messages", "input"),
    fc.oneof(text, fc.array(value, { maxLength: 3 })),
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(value, tricky), { maxLength: 4 }), (values) => {
      const packer = createPacker();
      const stored = JSON.parse(JSON.stringify({ packed: packer.pack(values), shared: packer.shared() }));
      expect(JSON.stringify(createUnpacker(stored.shared)(stored.packed))).toBe(JSON.stringify(values));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("a stream is joined into readable text, and split into the same events", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "binary" })), fc.string(), (pieces, junk) => {
      const stream = `${pieces.map((content) => `data: ${JSON.stringify({ delta: { content } })}\n\n`).join("")}data: {"text":"${junk}`;
      expect(splitEvents(joinEvents(stream))).toBe(stream);
    }),
    { seed: 1 },
  );
  expect(joinEvents('data: {"text":"a"}\n\ndata: {"text":"bc"}\n\n')).toMatchObject([{ text: "abc", lengths: "1 2" }]);
});

test.each([
  ["as messages", (texts) => texts],
  ["inside one prompt", (texts) => [texts.join("\n[user]\n")]],
])("a conversation that is sent again at each turn, %s, grows a fixture in proportion", async (_, send) => {
  const size = async (turns) => {
    const draw = drawFrom(1, "turns");
    const texts = Array.from({ length: turns }, () => fillerCode(draw, 2000));
    const exchanges = texts.map((_text, index) => exchange(send(texts.slice(0, index + 1))));
    const path = await saved(exchanges);
    expect(readFixture(path)).toEqual(fixtureOf(exchanges));
    return statSync(path).size;
  };
  expect(await size(100)).toBeLessThan((await size(10)) * 12);
});

test.each([
  ["cut short", (text) => text.slice(0, -20), /f\.json cannot be read.*record again/],
  ["missing a field", (text) => text.replace('"status"', '"state"'), /f\.json is damaged.*exchanges\.0\.status/],
  ["pointing nowhere", (text) => text.replace(/("\$items":"\w+)/, "$1.999999999"), /f\.json is damaged.*999999999/],
  ["from a later release", (text) => text.replace('"version": 2', '"version": 3'), /newer foldcheck/],
])("a fixture that is %s is named, with the cure", async (_, damage, message) => {
  const path = await saved([exchange(["hi"])]);
  writeFileSync(path, damage(readFileSync(path, "utf8")));
  expect(() => readFixture(path)).toThrow(message);
});

test("recording again leaves the lines of unchanged text alone", async () => {
  const draw = drawFrom(1, "turns");
  const texts = Array.from({ length: 20 }, () => fillerCode(draw, 2000));
  const linesAfter = async (summary) => {
    const path = await saved(texts.map((text) => exchange([summary, text])));
    return readFileSync(path, "utf8").split("\n");
  };
  const [before, after] = [await linesAfter("a line\n".repeat(40)), await linesAfter("another\n".repeat(55))];
  expect(before.length).toBeLessThan(100);
  const unchanged = after.filter((line) => before.includes(line)).join();
  for (const text of texts) expect(unchanged).toContain(JSON.stringify(text).slice(1, 300));
});

test("a fixture of version 1 is written as version 2 with nothing lost", async () => {
  const old = readFixture(fileURLToPath(new URL("../compatibility/v1/fixture.json", import.meta.url)));
  const path = join(scratchFolder(), "f.json");
  await writeFixture(path, { ...old, setup: "weights" });
  expect(readFixture(path)).toEqual({ ...old, setup: "weights" });
});

test("a fixture with a byte-order mark and CRLF reads like a clean one", async () => {
  const path = await saved([exchange(["hi"])]);
  writeFileSync(path, `\ufeff${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`);
  expect(readFixture(path)).toEqual(fixtureOf([exchange(["hi"])]));
});

test("requests match in any order, repeats by position, and a miss is kept even if swallowed", async () => {
  const source = replaySource(
    fixtureOf([
      exchange(["a"], "first"),
      exchange(["keep the rules"], "other"),
      exchange(["a"], "second"),
      exchange(["b"], "b"),
    ]),
    "f.json",
    "RERECORD",
  );
  await offline(() =>
    source.run("one", async ({ model }) => {
      const ask = (text) => model.complete({ messages: [user(text)], maxOutputTokens: 5 });
      expect(await ask("b")).toMatchObject({ text: "b", startedAt: 5, durationMs: 700 });
      expect([(await ask("a")).text, (await ask("a")).text, source.fault()]).toEqual(["first", "second", undefined]);
      await ask("keep the roles").catch(() => {});
    }),
  );
  expect(source.fault().message).toMatch(/recorded: .*keep the rules.*\n.*now: .*keep the roles.*\nRERECORD/);
  expect(source.unusedCalls()).toBe(1);
});

test("offline, the network is off until the last test ends", async () => {
  const before = globalThis.fetch;
  await offline(async () => {
    await offline(async () => {});
    await expect(fetch("http://provider.invalid/")).rejects.toThrow(/Disallowed net connect/);
  });
  expect(globalThis.fetch).toBe(before);
});
