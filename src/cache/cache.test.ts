import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createCache } from "./cache.js";
import { tokensOf } from "./prompt.js";

const MINUTE = 60_000;
const RULES = ["anthropic", "openai-breakpoints", "openai-intervals", "deepseek", "unknown"];
const part = (key, tokens, kind = "user", marker = undefined) => ({ key, tokens, kind, marker });
const many = (count, kind) => Array.from({ length: count }, (_, index) => part(`${kind} ${index}`, 10, kind));
const marked = (segment, marker = "short") => ({ ...segment, marker });
const [A, B, C, D] = [part("a", 3000, "system"), part("b", 500), part("c", 600), part("d", 700)];

function sender(cacheRules) {
  const cache = createCache({
    cacheRules,
    cacheMinTokens: 1024,
    cacheIntervalTokens: 2048,
    cacheLifetimeSeconds: 300,
    cacheLongLifetimeSeconds: 3600,
  });
  return (segments, more = {}) => cache.send({ segments, at: 0, ...more });
}

describe("anthropic", () => {
  test("stores at markers and nowhere else", () => {
    const send = sender("anthropic");
    expect(send([A, B])).toMatchObject({ uncachedInput: 3500, cacheWrite: 0 });
    expect(send([A, marked(B)])).toMatchObject({ cacheRead: 0, cacheWrite: 3500, missCause: "no-marker" });
    expect(send([A, marked(C)])).toMatchObject({ cacheRead: 0, missCause: "no-marker" });
    expect(send([A, B, marked(C), D])).toMatchObject({ cacheRead: 3500, cacheWrite: 600, uncachedInput: 700 });
    expect(send([A, B, C]).cacheRead).toBe(0);
  });

  test("stores nothing below the minimum", () => {
    const send = sender("anthropic");
    expect(send([marked(B)]).cacheWrite).toBe(0);
    expect(send([marked(B)])).toMatchObject({ uncachedInput: 500, missCause: "below-minimum" });
  });

  test.each([
    [many(19, "user"), 3000],
    [many(20, "user"), 0],
    [[...many(30, "tool-call"), ...many(30, "tool-result")], 3000],
  ])("looks back 20 positions, and a run of calls or results is one (%#)", (added, cacheRead) => {
    const send = sender("anthropic");
    send([marked(A)]);
    expect(send([A, ...added], { endMarker: "short" }).cacheRead).toBe(cacheRead);
  });

  test("a read renews an entry for the lifetime that was paid for", () => {
    const send = sender("anthropic");
    expect(send([marked(A, "long"), marked(B)])).toMatchObject({ cacheWrite: 3500, longWrite: 3000 });
    const read = (minutes) => send([A, marked(B)], { at: minutes * MINUTE });
    expect([4, 8, 14, 70, 131].map((minutes) => read(minutes).cacheRead)).toEqual([3500, 3500, 3000, 3000, 0]);
    expect(read(140).missCause).toBe("expired");
  });
});

describe("openai-breakpoints", () => {
  test("stores at the last user message, and not at a shared prefix", () => {
    const send = sender("openai-breakpoints");
    expect(send([A, B, part("r", 50, "assistant")])).toMatchObject({ cacheWrite: 3500, uncachedInput: 50 });
    expect(send([A, C]).cacheRead).toBe(0);
    expect(send([A, B, D]).cacheRead).toBe(3500);
    expect(send([A, { ...C, continued: true }, D]).cacheRead).toBe(0);
  });

  test("explicit mode uses markers alone", () => {
    const send = sender("openai-breakpoints");
    const explicit = { endMarker: "none" };
    expect(send([A, B], explicit).cacheWrite).toBe(0);
    expect(send([marked(A), B], explicit)).toMatchObject({ cacheWrite: 3000, uncachedInput: 500 });
    expect(send([A, marked(B)], explicit).cacheRead).toBe(0);
    expect(send([A, ...many(30, "user")]).cacheRead).toBe(3000);
  });

  test.each([
    [20, 3500],
    [21, 0],
  ])("looks back 20 message ends (%i added)", (count, cacheRead) => {
    const send = sender("openai-breakpoints");
    send([A, B]);
    expect(send([A, B, ...many(count, "user")]).cacheRead).toBe(cacheRead);
  });
});

test("openai-intervals reads the longest whole interval, and unknown rules the whole shared prefix", () => {
  const second = (rules) => {
    const send = sender(rules);
    send([A, B]);
    return send([A, C]);
  };
  expect(second("openai-intervals")).toMatchObject({ cacheRead: 2048, cacheWrite: 0 });
  expect(second("unknown").cacheRead).toBe(3000);
});

test("deepseek reads whole units, rounded down to 128", () => {
  const send = sender("deepseek");
  const reply = part("reply", 400, "assistant");
  send([A, B], { output: [reply] });
  expect(send([A, C]).cacheRead).toBe(2048);
  expect(send([A, D]).cacheRead).toBe(2944);
  expect(send([A, B, C]).cacheRead).toBe(3456);
  expect(send([A, B, reply, C]).cacheRead).toBe(3840);
  expect(send([A, B], { at: 6 * MINUTE })).toMatchObject({ cacheRead: 0, missCause: "expired" });
});

test.each(RULES)("%s bills each token once, and reads only what was sent before", (rules) => {
  const segment = fc
    .tuple(fc.constantFrom(A, B, C), fc.constantFrom(undefined, "short", "long"))
    .map(([chosen, marker]) => ({ ...chosen, marker }));
  const request = fc.record({ segments: fc.array(segment, { maxLength: 4 }), pause: fc.nat(10 * MINUTE) });
  const property = fc.property(fc.array(request), (requests) => {
    const send = sender(rules);
    const sent = new Set();
    let at = 0;
    for (const { segments, pause } of requests) {
      at += pause;
      const { uncachedInput, cacheRead, cacheWrite, longWrite } = send(segments, { at });
      const prefixes = segments.map((_, end) =>
        segments
          .slice(0, end + 1)
          .map(({ key }) => key)
          .join(),
      );
      expect(uncachedInput + cacheRead + cacheWrite).toBe(tokensOf(segments));
      expect(Math.min(uncachedInput, cacheWrite - longWrite, longWrite)).toBeGreaterThanOrEqual(0);
      expect(cacheRead).toBeLessThanOrEqual(tokensOf(segments.filter((_, end) => sent.has(prefixes[end]))));
      for (const prefix of prefixes) sent.add(prefix);
    }
  });
  fc.assert(property, { seed: 1 });
});
