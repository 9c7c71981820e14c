import { afterEach, expect, test, vi } from "vitest";
import { user } from "../conversation/message.js";
import { resolveProfile } from "../models/resolve.js";
import { directRoute, Player } from "./player.js";

const id = "local/m";
const THEN = new Date("2026-03-07T10:15:00Z");
const NOW = new Date("2026-11-19T22:03:09Z");

afterEach(() => vi.useRealTimers());

/** Asks `sent` of a recording of `recorded`, whose answers are their positions. */
async function replay(recorded, sent, masks) {
  vi.useFakeTimers({ toFake: ["Date"], now: NOW });
  const exchanges = recorded.map((text, index) => ({
    endpoint: "chat/completions",
    request: JSON.stringify({ model: "m", messages: [user(text)], max_tokens: 5 }),
    status: 200,
    contentType: "application/json",
    response: JSON.stringify({
      choices: [{ message: { content: String(index) }, finish_reason: "stop" }],
      usage: { prompt_tokens: 300, completion_tokens: 1 },
    }),
    startedAt: THEN.getTime(),
    durationMs: 1,
  }));
  const profiles = { [id]: { ...resolveProfile(id), stream: false } };
  const player = new Player({ values: {}, exchanges }, (what) => what, masks);
  const { model } = player.trial({ id, summaryId: id, profiles, evidence: "recorded", route: directRoute });
  const replies = sent.map((text) => model.complete({ messages: [user(text)], maxOutputTokens: 5 }));
  return (await Promise.all(replies)).map(({ text }) => text);
}

test.each([
  (date) => date.toISOString(),
  (date) => date.toISOString().slice(0, 10),
  (date) => date.toString(),
  (date) => date.toDateString(),
  (date) => date.toUTCString(),
  (date) => date.toLocaleString("en-US"),
  (date) => date.toLocaleString("de-DE"),
  (date) => date.toLocaleDateString("en-US", { dateStyle: "full" }),
  (date) => date.toLocaleDateString("en-GB", { dateStyle: "long" }),
])("today's date needs no mask: %s", async (write) => {
  expect(await replay([`Today:\n${write(THEN)}.`], [`Today:\n${write(NOW)}.`])).toEqual(["0"]);
});

test.each([
  ["/tmp/job-a81/notes.txt", "/var/folders/k2/x7_q/T/job-77c/notes.txt"],
  ["http://127.0.0.1:41233/v1", "http://127.0.0.1:5001/v1"],
  ["/home/a/app/node_modules/agent/docs", "/builds/7/node_modules/agent/docs"],
])("a scratch path, port or install folder needs none: %s", async (then, now) => {
  expect(await replay([`See ${then}`], [`See ${now}`])).toEqual(["0"]);
});

test.each([
  ["Ship by 2026-05-01.", "Ship by 2026-06-01."],
  ["See /tmp/job/notes.txt", "See /tmp/job/plan.txt"],
  ["See /srv/one", "See /srv/two"],
  ["Keep every fact.", "Keep no fact."],
])("any other change is a miss: %s", async (then, now) => {
  await expect(replay([then], [now])).rejects.toThrow("first differs");
});

test("an exact match comes first, and masked ones are taken once each, in order", async () => {
  const recorded = ["id 1", "id 2", "id 3"];
  expect(await replay(recorded, ["id 3", "id 7", "id 8"], [/id \d/])).toEqual(["2", "0", "1"]);
  await expect(replay(["id 1"], ["id 7", "id 8"], [/id \d/])).rejects.toThrow("more calls");
});

test("a date in the content that happens to be today's still matches", async () => {
  const text = (date) => `Ship by 2026-11-19. Today is ${date.toDateString()}.`;
  expect(await replay([text(THEN)], [text(NOW)])).toEqual(["0"]);
});

test("a miss suggests the masks that mend it, and none for a change of wording", async () => {
  const [then, now] = [
    'Chunk ID: 7fa31c\nWall time: 0.0512 seconds\n{"run": "1b9d6bcd-bbfd-4b2d"} at 09:15',
    'Chunk ID: e00b42\nWall time: 1.2 seconds\n{"run": "9c5b94b1-35ad-49bb"} at 23:59',
  ];
  const { message } = await replay([then], [now]).catch((error) => error);
  expect(message).toContain(String.raw`masks: [/Chunk ID: [\da-f]+/, /Wall time: \d+\.\d+/, `);
  const masks = /masks: \[\/(.*)\/\]/
    .exec(message)[1]
    .split("/, /")
    .map((source) => new RegExp(source));
  expect(await replay([then], [now], masks)).toEqual(["0"]);
  const reworded = await replay(["At 09:15, summarise."], ["At 23:59, summarize."]).catch((error) => error);
  expect(reworded.message).not.toContain("masks");
});
