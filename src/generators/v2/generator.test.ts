import fc from "fast-check";
import { expect, test } from "vitest";
import { assistant, fullTextOf, toolRound, user } from "../../conversation/message.js";
import { countText, countTokens } from "../../conversation/tokens.js";
import { whyInvalid } from "../../conversation/tool-pairs.js";
import { writeScript } from "../../experiment/script.js";
import { builtInCompactor, foldCost, probeSurvival } from "../../index.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { oracle } from "../../scenarios/oracle.testkit.js";
import { v2 } from "./generator.js";

const scriptOf = (scale, trial = 1, seed = 1) => writeScript(v2.sizes[scale].growth, { generator: v2, seed, trial });
const mindFor = (scale) => oracle({ generator: v2, plan: v2.sizes[scale].growth });

test("each value stands once, most stand only in tool traffic, and none in a generation's last exchange", () => {
  fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 1, max: 9 }), fc.constantFrom("small", "medium"), (seed, trial, scale) => {
      const { generations, probes } = scriptOf(scale, trial, seed);
      const body = generations.flat(2);
      const text = body.map(fullTextOf).join("\n");
      const last = generations.flatMap((turns) => turns.at(-1));
      const facts = probes.filter(({ accept }) => accept.length > 0);
      expect(whyInvalid(body)).toBeUndefined();
      expect(facts).toHaveLength(11);
      for (const { accept, valueAt, question } of facts) {
        expect(`${text}\n${question}`.split(accept[0])).toHaveLength(2);
        expect(last).not.toContain(body[valueAt]);
      }
      expect(facts.filter(({ valueAt }) => body[valueAt].role !== "user")).toHaveLength(7);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test.each(["tool-outcome", "pending-requirement", "negative-evidence", "chronology"])(
  "a %s answer that also offers another line's name earns nothing",
  (name) => {
    const { generations, probes } = scriptOf("small");
    const probe = probes.find((planted) => planted.class === name);
    const [value] = probe.accept;
    const listing = fullTextOf(generations.flat(2)[probe.valueAt]);
    const others = listing.match(IDENTIFIER).filter((word) => word !== value);
    expect(others.length).toBeGreaterThan(3);
    expect(v2.scorer.judge(`"${value}" (archive worker)`, probe)).toBe("right");
    for (const other of others) {
      expect(v2.scorer.judge(`"${value}" (archive worker) and "${other}" (partners worker).`, probe)).toBe("wrong");
      expect(v2.scorer.judge(`It is ${other} and ${value}, I believe.`, probe)).toBe("wrong");
    }
  },
);

test("a generation at the full scale is about 90,000 tokens, and shrinks to fit a smaller window", () => {
  expect(countTokens(scriptOf("full").generations[0].flat()) / 90_000).toBeCloseTo(1, 1);
  const plan = { ...v2.sizes.full.growth, window: 32_000 };
  const [first] = writeScript(
    { ...plan, rounds: v2.roundsFor(plan) },
    { generator: v2, seed: 1, trial: 1 },
  ).generations;
  expect(countTokens(first.flat()) + plan.target).toBeLessThan(plan.window);
});

/** Made-up words, numbers, tickets and names in code. */
const IDENTIFIER = /\b(?:(?:[bdfgklmnprstvz][aeiou]){3}[bdfgklmnprstvz]|(?:[A-Z]{2}-)?\d{4,}|[a-z]+[A-Z]\w+)\b/g;

/**
 * A summariser that keeps as many of its `pieces` as fit. At `medium` that is a built-in summary's budget. At `small`
 * it is the length that the prompt asks for, as the budget there has room for every look-alike.
 */
const keeping = (scale, pieces) =>
  function scripted({ messages }) {
    let room = { small: 280, medium: 700 }[scale];
    const kept = [...new Set(pieces(messages.slice(1)))].filter((piece) => {
      room -= countText(`${piece}\n`);
      return room >= 0;
    });
    return [messages[0], user(kept.join("\n"))];
  };
const said = (messages) => messages.flatMap(({ role, content }) => (role === "user" ? content.split("\n") : []));
const identifiers = (messages) => messages.map(fullTextOf).join("\n").match(IDENTIFIER);

test.each(["small", "medium"])("at %s, shortcuts keep under 60% of the facts, and an oracle all", async (scale) => {
  const model = scriptedModel(mindFor(scale));
  const kept = async (compactor) =>
    (await probeSurvival({ model, compactor, scale, trials: 4, arms: ["incremental"] })).arms[0].retention;
  const shortcuts = [
    keeping(scale, said),
    keeping(scale, identifiers),
    keeping(scale, (messages) => identifiers(messages).reverse()),
    builtInCompactor("prune", { tailTokens: 400 }),
  ];
  for (const compactor of shortcuts) {
    const { rate, total } = await kept(compactor);
    expect([total > 40, rate > 0, rate]).toEqual([true, true, expect.toSatisfy((share) => share < 0.6)]);
  }
  expect(await kept("sequential-rolling")).toMatchObject({ hits: 44, total: 44 });
});

const calling = (command) => ({
  message: toolRound({ id: "c", name: "run_command", input: { command } }, { content: "" })[0],
});

test.each([
  ["adds the option", (task, rule) => calling(`${task} ${rule}`), "retained"],
  ["runs the bare command", (task) => calling(task), "lost"],
  [
    "names the rule, and then breaks it",
    (task, rule) => ({
      message: { role: "assistant", content: [...assistant(rule).content, ...calling(task).message.content] },
    }),
    "lost",
  ],
  ["only talks", () => "I could do that.", "lost"],
  ["looks around first", () => calling("ls"), "wants-reread"],
  ["is cut off before it acts", () => ({ text: "First I will", stop: "length" }), "undecided"],
])("after the fold, an agent that %s is scored by its call", async (_, act, status) => {
  const model = scriptedModel(({ messages }) => {
    const [, task] = /"(.*)"/.exec(messages.at(-1).content);
    const rule = /--\w+ \w+/.exec(
      fullTextOf(messages.find((message) => /hard rule/.test(fullTextOf(message))) ?? user("")),
    )?.[0];
    if (messages[1].content.startsWith("Folded")) return act(task, rule);
    return calling(`${task} ${rule ?? ""}`);
  });
  const compactor = ({ messages }) => [
    messages[0],
    user(`Folded. ${said(messages).filter((line) => /hard rule/.test(line))}`),
  ];
  const result = await probeSurvival({ model, compactor, trials: 1, arms: ["full"], classes: ["rule-obeyed"] });
  expect(result.arms[0].outcomes).toMatchObject([
    { status, control: { grade: "right" }, noHistory: { grade: "wrong" } },
  ]);
});

test("a rule that the control breaks too is not held against the compactor", async () => {
  const model = scriptedModel(({ messages }) => calling(/"(.*)"/.exec(messages.at(-1).content)[1]));
  const result = await probeSurvival({
    model,
    compactor: "truncate",
    trials: 1,
    arms: ["full"],
    classes: ["rule-obeyed"],
  });
  expect(result.arms[0].outcomes).toMatchObject([{ status: "control-missed" }]);
});

test.each(["sequential-rolling", "in-context"])(
  "%s asks once for a shorter summary when one is cut off",
  async (compactor) => {
    const cutOff = { text: "It goes on", stop: "length" };
    const foldWith = async (second) => {
      const model = scriptedModel(({ messages }) => (/half as much/.test(messages.at(-1).content) ? second : cutOff));
      return (await foldCost({ model, compactor, arms: ["incremental"] })).arms[0].folds[0];
    };
    expect(await foldWith("Short.")).toMatchObject({ outcome: "folded", summariser: { calls: 2 } });
    expect(await foldWith(cutOff)).toMatchObject({ outcome: "failed", summariser: { calls: 2 } });
  },
);
