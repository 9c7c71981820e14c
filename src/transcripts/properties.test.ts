import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { AgentsInUse } from "../audit/agents/settings.js";
import { auditLog } from "../audit/audit.js";
import { prepare } from "../audit/what-if/costs.js";
import { search } from "../audit/what-if/search.js";
import { fullTextOf, type Message, systemPromptLength, toolCallsOf } from "../conversation/message.js";
import { whyInvalid } from "../conversation/tool-pairs.js";
import { InputError } from "../errors.js";
import { loadConversation } from "./load.js";
import { isSaid } from "./log.js";
import { claude, codex, jsonl, pi, scratch } from "./logs.testkit.js";
import { readLog } from "./read.js";
import { repair } from "./repair.js";

const { save } = scratch();
const RUNS = { seed: 6, numRuns: Number(process.env.FUZZ_RUNS ?? 15) };
const MARK = /mark\d+/g;

/** Each writes one round: a prompt, a reply with a call, and its result, marked `n`, `n + 1` and `n + 2`. */
const WRITERS: Record<string, { header: object[]; round: (n: number) => object[] }> = {
  pi: {
    header: [{ type: "session", version: 3 }],
    round: (n) =>
      [
        pi.user(`mark${n}`),
        pi.turn({ text: `mark${n + 1}`, call: `c${n}`, read: 900 * n, write: 5000, output: 20, seconds: 70 * n }),
        pi.result(`c${n}`, `mark${n + 2}`),
        { type: "compaction", summary: "S", firstKeptEntryId: `e${n}` },
      ].map((entry, index) => ({ id: `e${n + index}`, parentId: n + index ? `e${n + index - 1}` : null, ...entry })),
  },
  "claude-code": {
    header: [],
    round: (n) =>
      [
        claude.user(`mark${n}`),
        claude.reply(`m${n}`, claude.text(`mark${n + 1}`)),
        claude.reply(`m${n}`, claude.call(`c${n}`), { cache_creation_input_tokens: 5000 + n }),
        claude.result(`c${n}`, `mark${n + 2}`),
      ].map((fields, index) => claude.line(`e${n + index}`, n + index ? `e${n + index - 1}` : null, fields)),
  },
  codex: {
    header: [codex.line("session_meta", { id: "s" }), codex.line("turn_context", { model: "gpt-5.4" })],
    round: (n) => [
      ...[codex.says("user", `mark${n}`), codex.says("assistant", `mark${n + 1}`)],
      codex.item({ type: "function_call", call_id: `c${n}`, name: "sh", arguments: "{}" }),
      codex.count(5000 * (n + 1), 5000, 128 * n),
      codex.item({ type: "function_call_output", call_id: `c${n}`, output: `mark${n + 2}` }),
    ],
  },
  "openai-messages": {
    header: [],
    round: (n) => [
      { role: "user", content: `mark${n}` },
      {
        role: "assistant",
        content: `mark${n + 1}`,
        tool_calls: [{ id: `c${n}`, name: "sh" }],
        usage: { prompt_tokens: 9 },
      },
      { role: "tool", tool_call_id: `c${n}`, content: `mark${n + 2}` },
    ],
  },
  opencode: {
    header: [],
    round: (n) => [
      { info: { role: "user" }, parts: [{ type: "text", text: `mark${n}` }] },
      {
        info: { role: "assistant", modelID: "gpt-5.4", time: { created: n }, tokens: { input: 9, cache: { read: n } } },
        parts: [
          { type: "text", text: `mark${n + 1}` },
          { type: "tool", callID: `c${n}`, tool: "sh", state: { output: `mark${n + 2}`, time: { compacted: n } } },
        ],
      },
    ],
  },
  "ai-sdk-ui-messages": {
    header: [],
    round: (n) => [
      { role: "user", parts: [{ type: "text", text: `mark${n}` }] },
      {
        role: "assistant",
        parts: [
          { type: "text", text: `mark${n + 1}` },
          { type: "tool-sh", toolCallId: `c${n}`, state: "output-available", output: `mark${n + 2}` },
        ],
      },
    ],
  },
  "anthropic-messages": {
    header: [],
    round: (n) => [
      { role: "user", content: `mark${n}` },
      { role: "assistant", content: [claude.text(`mark${n + 1}`), claude.call(`c${n}`)] },
      claude.result(`c${n}`, `mark${n + 2}`).message,
    ],
  },
};

async function marksIn(content: string) {
  const { entries, warnings } = await readLog(save(content), { keepText: true });
  const text = entries.filter(isSaid).map(({ message }) => message && fullTextOf(message));
  return { marks: text.join(" ").match(MARK) ?? [], warnings };
}

/** Every place in a JSON value, as a function that overwrites it. */
function placesIn(value: unknown): ((replacement: unknown) => void)[] {
  if (typeof value !== "object" || value === null) return [];
  const holder = value as Record<string, unknown>;
  return Object.keys(holder).flatMap((key) => [
    (replacement: unknown) => {
      holder[key] = replacement;
    },
    ...placesIn(holder[key]),
  ]);
}

describe.each(Object.entries(WRITERS))("%s", (_, { header, round }) => {
  const records = [...header, ...[0, 4, 8, 12].flatMap(round)];
  const text = jsonl(records);
  const whole = { marks: text.match(MARK), warnings: [] };

  test("a truncated file keeps every complete line", () =>
    fc.assert(
      fc.asyncProperty(fc.integer({ min: text.indexOf("\n"), max: text.length }), async (length) => {
        const complete = text.slice(0, text.lastIndexOf("\n", length) + 1);
        const { marks, warnings } = await marksIn(text.slice(0, length));
        expect(marks).toEqual(complete.match(MARK) ?? []);
        expect(warnings).toHaveLength(length > complete.length ? 1 : 0);
      }),
      RUNS,
    ));

  test("a re-spaced file reads the same", () => {
    const space = fc.constantFrom("", " ", "\t ");
    return fc.assert(
      fc.asyncProperty(
        space,
        fc.constantFrom("", "\ufeff", "\n"),
        fc.constantFrom("\n", "\r\n", "\n \n"),
        async (gap, start, end) => {
          const lines = records.map((record) => gap + JSON.stringify(record, null, 1).replace(/\n */g, gap) + gap);
          expect(await marksIn(start + lines.join(end))).toEqual(whole);
        },
      ),
      RUNS,
    );
  });

  test("unknown fields and entry types change nothing", () =>
    fc.assert(
      fc.asyncProperty(fc.nat(records.length), fc.jsonValue({ maxDepth: 2 }), async (at, future) => {
        const extended: object[] = records.map((record) => ({ ...record, future }));
        expect(await marksIn(jsonl(extended.toSpliced(at, 0, { type: "future", future })))).toEqual(whole);
      }),
      RUNS,
    ));

  test("a damaged line is named and loses only itself", () =>
    fc.assert(
      fc.asyncProperty(fc.nat(records.length - 1), fc.nat(), async (at, cut) => {
        const lines = text.trim().split("\n");
        const line = lines[at] as string;
        const { marks, warnings } = await marksIn(
          lines.with(at, line.slice(0, 1 + (cut % (line.length - 1)))).join("\n"),
        );
        expect(marks).toEqual(lines.toSpliced(at, 1).join().match(MARK));
        expect(warnings).toEqual([expect.stringContaining(`line ${at + 1} `)]);
      }),
      RUNS,
    ));

  test("wrong values give a valid request and finite figures, or a clear refusal", () => {
    const odd = fc.constantFrom(
      null,
      0,
      -1,
      0.5,
      1e300,
      "",
      "e0",
      "e9",
      "__proto__",
      [],
      [null],
      { toString: 1 },
      true,
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(odd, fc.jsonValue({ maxDepth: 1 }))), { maxLength: 8 });
    const finite = (_key: string, value: unknown) => {
      if (typeof value === "number") expect(Number.isFinite(value)).toBe(true);
      return value;
    };
    return fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const edited = structuredClone(records);
        const places = placesIn(edited);
        for (const [at, value] of changes) places[at % places.length]?.(value);
        const path = save(edited);
        try {
          const log = await readLog(path);
          const prepared = prepare(log);
          const findings = { billUsd: 1, billsUsd: [1], compactions: 0, losses: [], agents: new AgentsInUse() };
          JSON.stringify(
            [auditLog(path, log), typeof prepared === "string" || search([prepared], findings, {})],
            finite,
          );
          expectValid((await loadConversation(path)).messages);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
        }
      }),
      RUNS,
    );
  });
});

function expectValid(messages: Message[]) {
  expect(whyInvalid(messages)).toBeUndefined();
  const [opening, ...rest] = messages.slice(systemPromptLength(messages));
  expect(opening?.role).toBe("user");
  expect(rest.map(({ role }) => role)).not.toContain("system");
  for (const { id, name } of messages.flatMap(toolCallsOf))
    expect(`${id} ${name}`).toMatch(/^[\w-]{1,40} [\w-]{1,64}$/);
}

test("any history is repaired into a valid request that keeps its text", () => {
  const id = fc.constantFrom("a", "b", "call_1", "", "x|y", "z".repeat(41));
  const entry = fc.record({
    role: fc.constantFrom("system", "user", "assistant", "tool"),
    id,
    calls: fc.array(id, { maxLength: 3 }),
    blank: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 12 }), (entries) => {
      const logged = [...entries, { role: "user", id: "", calls: [], blank: false }].map(
        ({ role, id, calls, blank }, index) => {
          const content = blank ? " " : `mark${index}`;
          const parts = [
            { type: "text", text: content },
            ...calls.map((id) => ({ type: "tool-call", id, name: id, arguments: "{}" })),
          ];
          return { message: { role, toolCallId: id, content: role === "assistant" ? parts : content } as Message };
        },
      );
      const { messages } = repair(logged);
      expectValid(messages);
      expect(JSON.stringify(messages).match(MARK)?.sort()).toEqual(JSON.stringify(logged).match(MARK)?.sort());
    }),
    { ...RUNS, numRuns: 10 * RUNS.numRuns },
  );
});
