import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { toOpenAIChat } from "../conversation/chat-format.js";
import { assistant, textOf } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { detailOf, idsWith, sample, window } from "./checks.testkit.js";
import { checkCompactor, judgeChecks, runChecks } from "./index.js";
import { CHECK_IDS } from "./list.js";
import { estimate, HEADER, isSummary } from "./sample.testkit.mjs";

/** Tests that run side by side share one thread, so a fold waits for the others. */
const timeoutMs = 100_000;

const SOUND = {
  "triggering itself at 90% of the window": () => ({ due: (messages) => estimate(messages) > window * 0.9 }),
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
      { role: "user", content: "Recall the earlier conversation." },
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
          const [first, second] = all.match(new RegExp(`[^]{1,${Math.ceil([...all].length / 2)}}`, "gu"));
          return base.ask(`${await halve(first)} ${await halve(second)}`);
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

describe.concurrent("a sound compactor passes every check", () => {
  test.for(Object.entries(SOUND))("%s", async ([, vary]) => {
    const report = await checkCompactor(sample(vary), { window, timeoutMs });
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toEqual(CHECK_IDS);
  });

  test("in the smallest window", async () => {
    const report = await checkCompactor(sample(), { window: 2000, timeoutMs });
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toEqual(CHECK_IDS);
  });

  test("that prunes first and summarises only if it must", async () => {
    const [prune, summarise] = [builtInCompactor("prune", { tailTokens: 500 }), sample()];
    const report = await checkCompactor(
      async (input) => {
        const messages = await prune(input);
        return estimate(toOpenAIChat(messages)) <= input.target ? messages : summarise(input);
      },
      { window },
    );
    expect(idsWith(report, "pass"), judgeChecks(report).reason).toEqual(CHECK_IDS);
  });

  test("that expects JSON, given a template", async () => {
    const json = sample((base) => ({ ask: async (prompt) => JSON.parse(await base.ask(prompt)).notes }));
    expect(judgeChecks(await checkCompactor(json, { window })).verdict).toBe("error");
    const report = await checkCompactor(json, { window, replyTemplate: '{"notes": "{{summary}}"}' });
    expect(idsWith(report, "pass")).toEqual(CHECK_IDS);
  });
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
    const callsModel = !["prune", "truncate"].includes(name);
    const report = await checkCompactor(builtInCompactor(name), {
      accept,
      timeoutMs,
      window: callsModel ? 4000 : 32_000,
    });
    const { verdict, reason } = judgeChecks(report);
    expect([verdict, idsWith(report, "accepted")], reason).toEqual(["pass", accept]);
    expect(idsWith(report, "skipped")).toEqual(callsModel ? [] : ["fits-window", "survives-failure", "shows-failures"]);
  });
});

describe.concurrent("checkCompactor", () => {
  test("shows a short conversation and the cure", async () => {
    const report = await runChecks(
      sample(() => ({ cut: (messages) => messages.length - 2 })),
      { window },
      ["valid-request"],
    );
    const [, given] = /Given .*\n([\s\S]*)\nReturned/.exec(detailOf(report, "valid-request"));
    expect(given.split("\n")).toHaveLength(8);
    expect(detailOf(report, "valid-request")).toContain("To mend it: Split the history only before");
  });

  test("passes nothing for a compactor that does nothing, even if all is accepted", async () => {
    const report = await checkCompactor(({ messages }) => messages, { window, accept: ["shrinks"] });
    expect(idsWith(report, "inconclusive")).toEqual(CHECK_IDS);
    expect(judgeChecks(report).verdict).toBe("inconclusive");
  });

  test("tells a clip from a deletion, and takes no kept text for a summary", async () => {
    const clip = (message) => ({ ...message, content: message.content?.slice(0, 2000) });
    const clipping = await runChecks(
      sample((base) => ({ render: (head) => base.render(head.map(clip)) })),
      { window },
      ["shows-everything"],
    );
    expect(detailOf(clipping, "shows-everything")).toMatch(/tool results? [\d, ]+, past about 2,\d00 characters/);
    const withoutTools = ({ messages }) =>
      messages.flatMap((message) => {
        if (message.role !== "assistant") return message.role === "tool" ? [] : [message];
        return textOf(message) ? [assistant(textOf(message))] : [];
      });
    expect(idsWith(await runChecks(withoutTools, { window }, ["shows-everything", "stays-bounded"]), "fail")).toEqual([
      "shows-everything",
    ]);
  });

  test("finds state that a failed fold left wrong", async () => {
    const forgetful = async (input) => {
      const messages = input.state ? input.messages.toSpliced(1, 1) : input.messages;
      const failed = { messages: input.messages, state: "first message read" };
      return sample()({ ...input, messages }).catch(() => failed);
    };
    expect(detailOf(await runChecks(forgetful, { window }, ["survives-failure"]), "survives-failure")).toContain(
      "misled the next compaction",
    );
  });

  test("ends a compactor that retries for ever", async () => {
    const stubborn = (base) => ({
      ask(prompt) {
        return base.ask(prompt).catch((error) => (error.kind ? this.ask("Again.") : Promise.reject(error)));
      },
    });
    const report = await runChecks(sample(stubborn), { window: 2000 }, ["survives-failure"]);
    expect(detailOf(report, "survives-failure")).toContain("retried without end");
  });

  test.for([
    ["throws", () => Promise.reject(new Error("no disk")), "no disk"],
    ["hangs", () => new Promise(() => {}), "hung: it was not done after 0.2 s of its own. --timeout"],
    ["mutates its input", ({ messages }) => messages.splice(1, 2), "in place"],
    ["returns something else", () => "a summary", "not { messages }"],
  ])("gives an error for a compactor that %s", async ([, compactor, text]) => {
    const report = await checkCompactor(compactor, { window, timeoutMs: 200 });
    expect(idsWith(report, "error")).toEqual(CHECK_IDS);
    expect(judgeChecks(report).reason).toContain(text);
  });

  test("blames no check for the folds that a hang kept from running", async () => {
    const stalling = (input) => (input.messages.some(isHuge) ? new Promise(() => {}) : sample()(input));
    const isHuge = (message) => textOf(message).length > window * 3;
    const report = await checkCompactor(stalling, { window, timeoutMs: 2000 });
    expect(idsWith(report, "fail")).toEqual(["shrinks"]);
    expect(detailOf(report, "fits-window")).toContain("another compaction hung");
  });

  test("gives an error for a crash on a later fold", async () => {
    const brittle = (base) => ({ render: (head) => (isSummary(head[0]) ? head.nothing() : base.render(head)) });
    expect(idsWith(await runChecks(sample(brittle), { window }, ["carries-forward"]), "error")).toContain(
      "carries-forward",
    );
  });

  test.for([
    [{ accept: ["shrink"] }, 'Unknown check "shrink"'],
    [{ window: 10 }, "window"],
    [{ replyTemplate: "<summary/>" }, "{{summary}}"],
  ])("refuses %j", async ([options, text]) => {
    await expect(checkCompactor(sample(), options)).rejects.toThrow(text);
  });
});

/** The sample that the first release's `init` wrote, which is many users' first test. */
const released =
  (trigger) =>
  async ({ messages, model, window, target, signal }) => {
    if (countTokens(messages) <= (trigger ?? target)) return undefined;
    let cut = messages.length;
    while (countTokens(messages.slice(cut - 1)) < target / 2) cut--;
    while (messages[cut]?.role === "tool") cut++;
    const history = JSON.stringify(messages.slice(1, cut));
    let summary = "";
    for (let start = 0; start < history.length; start += window) {
      const content = `Update the summary.\nSummary: ${summary}\nNew: ${history.slice(start, start + window)}`;
      const maxOutputTokens = Math.floor(Math.min(2000, target / 4));
      const reply = await model.complete({ messages: [{ role: "user", content }], maxOutputTokens, signal });
      if (reply.stop !== "end" || !reply.text.trim()) throw new Error("The summary is empty or cut off.");
      summary = reply.text;
    }
    return [...messages.slice(0, 1), { role: "user", content: `Summary so far: ${summary}` }, ...messages.slice(cut)];
  };

test("the released sample still passes, and fails with its trigger at 1.05 windows", async () => {
  expect(idsWith(await checkCompactor(released()), "pass")).toEqual(CHECK_IDS);
  const late = await runChecks(released(window * 1.05), { window }, ["triggers-in-time"]);
  expect(idsWith(late, "fail")).toEqual(["triggers-in-time"]);
});
