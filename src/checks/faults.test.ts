import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { idsWith, lastByTokens, sample, window, withSummary, withSystem } from "./checks.testkit.js";
import { judgeChecks, runChecks } from "./index.js";
import { estimate, isSummary } from "./sample.testkit.mjs";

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
      render: (head) => base.render(head.map((message) => ({ ...message, content: message.content?.slice(0, 2000) }))),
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

test.concurrent.for(
  Object.entries(FAULTY).flatMap(([id, variants]) => Object.entries(variants).map((variant) => [id, ...variant])),
)("%s fails a compactor that %s", async ([id, , vary]) => {
  // Large enough for a tail of eleven messages to be a cut.
  const report = await runChecks(sample(vary), { window: id === "valid-request" ? window * 2 : window }, [id]);
  expect(idsWith(report, "fail"), judgeChecks(report).reason).toEqual([id]);
});
