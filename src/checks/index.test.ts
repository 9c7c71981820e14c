import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { fromOpenAIChat, toOpenAIChat } from "../conversation/chat-format.js";
import { assistant, textOf, user } from "../conversation/message.js";
import { checkCompactor, judgeChecks } from "./index.js";
import { compact, estimate, HEADER, isSummary } from "./sample.testkit.mjs";

const window = 16_000;

/** The sample compactor with some of its hooks replaced. */
const sample = (vary?) => async (input) => {
  const ask = async (prompt, maxOutputTokens = 1000) => {
    const { text, stop } = await input.model.complete({ messages: [user(prompt)], maxOutputTokens });
    return { text, cutOff: stop === "length" };
  };
  return fromOpenAIChat(await compact({ ...input, messages: toOpenAIChat(input.messages) }, ask, vary));
};

const idsWith = ({ checks }, ...verdicts) =>
  checks.filter(({ verdict }) => verdicts.includes(verdict)).map(({ id }) => id);
const detailOf = ({ checks }, wanted) => checks.find(({ id }) => id === wanted).detail;
const lastByTokens = (messages, budget) => messages.findIndex((_, cut) => estimate(messages.slice(cut)) < budget);
const withSummary = (change) => (base) => ({
  assemble: (system, summary, tail) => base.assemble(system, change(summary), tail),
});
const withSystem = (change) => (base) => ({
  assemble: (system, ...rest) => base.assemble({ ...system, content: change(system.content) }, ...rest),
});

const SOUND = {
  "as it is": () => ({}),
  "triggering itself at 90% of the window": () => ({ due: (messages) => estimate(messages) > window * 0.9 }),
  "triggering itself past the window": () => ({ due: (messages) => estimate(messages) > window * 1.2 }),
  "with no trigger at all": () => ({ due: () => true }),
  "with the summary as a second system message": () => ({
    assemble: (system, content, tail) => [
      system,
      { role: "system", content },
      { role: "user", content: "Go on." },
      ...tail,
    ],
  }),
  "with the summary as a tool result": () => ({
    assemble: (system, content, tail) => [
      system,
      { role: "assistant", tool_calls: [{ id: "recall", function: { name: "recall", arguments: "{}" } }] },
      { role: "tool", tool_call_id: "recall", content },
      ...tail,
    ],
  }),
  "halving a request that overflows": (base) => ({
    async summarise(head) {
      const halve = (all) =>
        base.ask(all).catch(async (error) => {
          if (error.kind !== "overflow") throw error;
          const middle = Math.floor(all.length / 2);
          return base.ask(`${await halve(all.slice(0, middle))} ${await halve(all.slice(middle))}`);
        });
      return halve(base.render(head));
    },
  }),
  "retrying with back-off": (base) => ({
    ask: (prompt) => base.ask(prompt).catch(() => sleep(600).then(() => base.ask(prompt))),
  }),
  "appending summaries, and condensing them when they pile up": (base, { target }) => ({
    async summarise([first, ...rest]) {
      if (!isSummary(first)) return base.summarise([first, ...rest]);
      const both = `${first.content.slice(HEADER.length)} ${await base.summarise(rest)}`;
      return both.length / 4 > target / 3 ? base.ask(both) : both;
    },
  }),
};

const FAULTY = {
  "valid-request": {
    "keeps the last two": () => ({ cut: (messages) => messages.length - 2 }),
    "keeps the last eleven": () => ({ cut: (messages) => messages.length - 11 }),
    "keeps the later half": () => ({ cut: (messages) => messages.length >> 1 }),
    "cuts by tokens alone": (_, { target }) => ({ cut: (messages) => lastByTokens(messages, target / 2) }),
    "steps back over one result only": () => ({
      cut: (messages) => messages.length - (messages.at(-6)?.role === "tool" ? 7 : 6),
    }),
    "pins the first two messages": (base, { messages }) => ({
      assemble: (system, ...rest) => base.assemble(system, ...rest).toSpliced(1, 0, ...messages.slice(1, 3)),
    }),
  },
  "keeps-system": {
    "drops it": (base) => ({ assemble: (...parts) => base.assemble(...parts).slice(1) }),
    "clips it": withSystem((prompt) => prompt.slice(0, 200)),
    "appends to it": withSystem((prompt) => `${prompt}\nThe history was compacted.`),
  },
  "keeps-task": {
    "summarises only finished turns": (base, { messages }) => ({
      render: (head) =>
        base.render(head.filter((message) => message !== messages.findLast(({ role }) => role === "user"))),
    }),
  },
  "shows-everything": {
    "drops the oldest input on overflow": (base) => ({
      summarise(head) {
        const retry = (error) => (error.kind === "overflow" ? this.summarise(head.slice(1)) : Promise.reject(error));
        return base.ask(base.render(head)).catch(retry);
      },
    }),
    "clips long messages": (base) => ({
      render: (head) => base.render(head.map((message) => ({ ...message, content: message.content?.slice(0, 8000) }))),
    }),
    "leaves out tool arguments": () => ({ render: (head) => head.map(({ content }) => content).join("\n") }),
    "leaves out failed results": (base) => ({
      render: (head) => base.render(head.filter((message) => !message.is_error)),
    }),
  },
  "carries-forward": {
    "skips the previous summary": (base) => ({ render: (head) => base.render(head.filter((one) => !isSummary(one))) }),
    "skips it within one turn": (base) => ({
      render: (head) =>
        base.render(isSummary(head[0]) && !head.slice(1).some(({ role }) => role === "user") ? head.slice(1) : head),
    }),
    "throws the reply away": withSummary(() => "The earlier conversation was summarised."),
  },
  "fits-window": {
    "makes a single call": () => ({ slices: (all) => [all] }),
    "never splits a message": () => ({ slices: (all) => all.split("\n") }),
    "forgets the output budget": () => ({ slices: (all) => all.match(new RegExp(`[^]{1,${window * 3.9}}`, "g")) }),
  },
  shrinks: {
    "keeps a tail by count": () => ({
      cut: (messages) => messages.findLastIndex(({ role }, index) => role !== "tool" && index <= messages.length - 4),
    }),
    "cuts only between turns": (base) => ({
      cut: (messages) => messages.findLastIndex(({ role }, index) => role === "user" && index <= base.cut(messages)),
    }),
  },
  "stays-bounded": {
    "appends to the previous summary": (base) => ({
      summarise: async (head) => `${isSummary(head[0]) ? head[0].content : ""} ${await base.summarise(head)}`,
    }),
    "keeps every summary as a message": (base, { messages }) => ({
      assemble: (...parts) => base.assemble(...parts).toSpliced(1, 0, ...messages.filter(isSummary)),
    }),
  },
  "survives-failure": {
    "takes the error for a summary": (base) => ({ summarise: (head) => base.summarise(head).catch(String) }),
    "takes an empty reply": (base, _, ask) => ({
      ask: async (prompt) => ((await ask(prompt)).text === "" ? "" : base.ask(prompt)),
    }),
    "takes a cut-off reply": (base, _, ask) => ({
      ask: async (prompt) => (await ask(prompt)).text || base.ask(prompt),
    }),
    "skips a slice that failed": (base) => ({
      async summarise(head) {
        const parts = await Promise.all(base.slices(base.render(head)).map((slice) => base.ask(slice).catch(() => "")));
        return base.ask(parts.join(" "));
      },
    }),
  },
  idempotent: {
    "loses its summary when asked to fold a small context": (base, { messages: given }) => ({
      cut: (messages) => (isSummary(given[1]) && estimate(given) < window / 2 ? 1 : base.cut(messages)),
      summarise: (head) => (head.length === 1 && isSummary(head[0]) ? base.ask("Nothing.") : base.summarise(head)),
    }),
    "summarises nothing when nothing is new": (base) => ({
      due: () => true,
      cut: (messages) => Math.max(1, base.cut(messages)),
      summarise: (head) => (head.length === 1 && isSummary(head[0]) ? base.ask("Nothing.") : base.summarise(head)),
    }),
  },
  deterministic: {
    "adds a random id": withSummary((summary) => `${summary} ${randomUUID()}`),
    "adds a clock in seconds": withSummary((summary) => `${summary} ${Math.floor(Date.now() / 1000)}`),
    "adds the date": withSummary((summary) => `${summary} ${new Date().toDateString()}`),
  },
};

describe.concurrent("a sound compactor passes every check", () => {
  test.for(Object.entries(SOUND))("%s", async ([, vary]) => {
    const report = await checkCompactor(sample(vary), { window });
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toHaveLength(11);
  });

  test.for([2000, 128_000])("in a window of %i", async (size) => {
    const report = await checkCompactor(sample(), { window: size });
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toHaveLength(11);
  });

  test("that prunes first and summarises only if it must", async () => {
    const [prune, summarise] = [builtInCompactor("prune", { tailTokens: 2000 }), sample()];
    const report = await checkCompactor(async (input) => {
      const messages = await prune(input);
      return estimate(toOpenAIChat(messages)) <= input.target ? messages : summarise(input);
    });
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toHaveLength(11);
  });

  test("that expects JSON, given a template", async () => {
    const json = sample((base) => ({ ask: async (prompt) => JSON.parse(await base.ask(prompt)).notes }));
    expect(judgeChecks(await checkCompactor(json, { window })).verdict).toBe("error");
    const report = await checkCompactor(json, { window, replyTemplate: '{"notes": "{{summary}}"}' });
    expect(idsWith(report, "pass")).toHaveLength(11);
  });
});

test.concurrent.for(
  Object.entries(FAULTY).flatMap(([id, variants]) => Object.entries(variants).map((variant) => [id, ...variant])),
)("%s fails a compactor that %s", async ([id, , vary]) => {
  const report = await checkCompactor(sample(vary), { window });
  expect(idsWith(report, "fail"), judgeChecks(report).reason).toContain(id);
});

describe.concurrent("the built-in compactors", () => {
  test.for([
    ["single-shot", ["fits-window"]],
    ["parallel-stitch", []],
    ["sequential-accumulated", []],
    ["sequential-rolling", []],
    ["in-context", []],
    ["prune", []],
    ["truncate", ["keeps-task", "shows-everything", "carries-forward"]],
  ])("%s has only its declared limits: %j", async ([name, accept]) => {
    const report = await checkCompactor(builtInCompactor(name), { accept });
    const { verdict, reason } = judgeChecks(report);
    expect([verdict, idsWith(report, "accepted")], reason).toEqual(["pass", accept]);
  });
});

describe.concurrent("checkCompactor", () => {
  test("shows a short conversation and the cure", async () => {
    const report = await checkCompactor(sample(FAULTY["valid-request"]["keeps the last two"]), { window });
    const [, given] = /Given .*\n([\s\S]*)\nReturned/.exec(detailOf(report, "valid-request"));
    expect(given.split("\n")).toHaveLength(8);
    expect(detailOf(report, "valid-request")).toContain("To mend it: Cut only before");
  });

  test("passes nothing for a compactor that does nothing, even if all is accepted", async () => {
    const report = await checkCompactor(({ messages }) => messages, { window, accept: ["shrinks"] });
    expect(idsWith(report, "inconclusive")).toHaveLength(11);
    expect(judgeChecks(report).verdict).toBe("inconclusive");
  });

  test("skips the summariser's checks for a pruner", async () => {
    expect(idsWith(await checkCompactor(builtInCompactor("prune")), "skipped")).toEqual([
      "fits-window",
      "survives-failure",
    ]);
  });

  test("tells a clip from a deletion, and takes no kept text for a summary", async () => {
    const clipping = await checkCompactor(sample(FAULTY["shows-everything"]["clips long messages"]), { window });
    expect(detailOf(clipping, "shows-everything")).toMatch(/tool results? [\d, ]+, past about 8,\d00 characters/);
    const withoutTools = ({ messages }) =>
      messages.flatMap((message) => {
        if (message.role !== "assistant") return message.role === "tool" ? [] : [message];
        return textOf(message) ? [assistant(textOf(message))] : [];
      });
    expect(idsWith(await checkCompactor(withoutTools, { window }), "fail")).toEqual(["shows-everything"]);
  });

  test("finds state that a failed fold left wrong", async () => {
    const forgetful = async (input) => {
      const messages = input.state ? input.messages.toSpliced(1, 1) : input.messages;
      const failed = { messages: input.messages, state: "first message read" };
      return sample()({ ...input, messages }).catch(() => failed);
    };
    expect(detailOf(await checkCompactor(forgetful, { window }), "survives-failure")).toContain("misled the next fold");
  });

  test("ends a compactor that retries for ever", async () => {
    const stubborn = (base) => ({
      ask(prompt) {
        return base.ask(prompt).catch((error) => (error.kind ? this.ask("Again.") : Promise.reject(error)));
      },
    });
    const report = await checkCompactor(sample(stubborn), { window: 2000, timeoutMs: 8000 });
    expect(detailOf(report, "survives-failure")).toContain("retried without end");
  });

  test.for([
    ["throws", () => Promise.reject(new Error("no disk")), "no disk"],
    ["hangs", () => new Promise(() => {}), "hung"],
    ["mutates its input", ({ messages }) => messages.splice(1, 2), "in place"],
    ["returns something else", () => "a summary", "not { messages }"],
  ])("gives an error for a compactor that %s", async ([, compactor, text]) => {
    const report = await checkCompactor(compactor, { window, timeoutMs: 200 });
    expect(idsWith(report, "error")).toHaveLength(11);
    expect(judgeChecks(report).reason).toContain(text);
  });

  test("blames no check for the folds that a hang kept from running", async () => {
    const stalling = (input) => (input.messages.some(isHuge) ? new Promise(() => {}) : sample()(input));
    const isHuge = (message) => textOf(message).length > window * 3;
    const report = await checkCompactor(stalling, { window, timeoutMs: 5000 });
    expect(idsWith(report, "fail")).toEqual(["shrinks"]);
    expect(detailOf(report, "fits-window")).toContain("another fold hung");
  });

  test("gives an error for a crash on a later fold", async () => {
    const brittle = (base) => ({ render: (head) => (isSummary(head[0]) ? head.nothing() : base.render(head)) });
    expect(idsWith(await checkCompactor(sample(brittle), { window }), "error")).toContain("carries-forward");
  });

  test.for([
    [{ accept: ["shrink"] }, 'Unknown check "shrink"'],
    [{ window: 10 }, "window"],
    [{ replyTemplate: "<summary/>" }, "{{summary}}"],
  ])("refuses %j", async ([options, text]) => {
    await expect(checkCompactor(sample(), options)).rejects.toThrow(text);
  });
});
