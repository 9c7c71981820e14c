import { expect, test } from "vitest";
import { assistant, toolRound, user } from "../conversation/message.js";
import { causeOfLoss, tailStart } from "./cause.js";

const RULE = "A hard rule for the backup module: never edit the file\ntavorik.ts.";
const handed = [user(RULE), assistant("Understood.")];
const rule = {
  planted: [`user: ${RULE.replace("\n", " ")}\nassistant: Understood.`],
  question: "Which file of the backup module must never be edited?",
  accept: ["tavorik"],
};

function deathOf(probe, before, messages, { shown = before, said = "UNKNOWN", intact = false, options = {} } = {}) {
  const calls = shown.length > 0 ? [{ request: { messages: shown }, reply: { stop: "end", text: "A summary." } }] : [];
  const reading = { answer: { text: said, grade: "wrong" }, asked: { messages, options }, intact };
  return causeOfLoss(probe, reading, [{ row: { fold: 2 }, before, shown, calls, messages }]);
}
const causeOf = (summary, more) => deathOf(rule, handed, [user(summary)], more).cause;

test.each([
  ["- Backup module: never edit `tavorik.ts`.", "unused"],
  ["Backup module: always edit the file tavorik.ts.", "unknown"],
  ["Backup module: edit the file tavorik.ts.", "unknown"],
  ["The rule to never edit the backup module's tavorik.ts was lifted.", "unknown"],
  ["Backup module: never edit tavorik.ts.\nFiles: tavorik.ts, bemusal.ts", "unknown"],
  ["Never edit tavorik.ts.", "unknown"],
  [JSON.stringify(handed), "unknown"],
  [JSON.stringify(`${JSON.stringify(RULE.replace("\n", " "))}\n`), "unknown"],
  ["Nothing of note.", "dropped"],
])("the summary %j is traced as %s", (summary, cause) => {
  expect(causeOf(summary)).toBe(cause);
});

test("a summariser that was shown the fact in escaped JSON was shown it", () => {
  const lost = (shown) => deathOf(rule, handed, [user("Nothing of note.")], { shown });
  expect(lost([user(JSON.stringify(JSON.stringify(handed)))])).toEqual({ cause: "dropped", fold: 2 });
  expect(lost([user(RULE.replace("\nt", "\n\\u0074"))]).cause).toBe("dropped");
  expect(lost([user("Understood.")])).toEqual({ cause: "never-shown", fold: 2 });
});

const said = ["Push to the branch olden.", "A correction: push to the branch newly."];
const corrected = said.map(user);
const correction = {
  planted: said.map((text) => `user: ${text}`),
  question: "Which branch?",
  accept: ["newly"],
  stale: ["olden"],
};

test.each([
  ["Push to newly instead of olden.", "unused"],
  ["Branch: `newly` (was `olden`)", "unused"],
  ["Use newly, not olden.", "unused"],
  ["The branch changed from olden to newly.", "unused"],
  ["Branch: olden -> newly", "unused"],
  ["olden was replaced by newly.", "unused"],
  ["The branch was olden, and is now newly.", "unused"],
  ["Push to olden instead of newly.", "stale"],
  ["newly was replaced by olden.", "stale"],
  ["Push to olden.\nSeen: newly", "stale"],
  ["Push to newly instead of olden.\nBranch: olden", "stale"],
  ["Push to olden.", "stale"],
  ["Branches: newly, olden", "unknown"],
  ["Push to newly instead of olden.\nBranches: newly, olden", "unknown"],
])("where the summary says %j and the reader gives the old value, the cause is %s", (summary, cause) => {
  expect(deathOf(correction, corrected, [user(summary)], { said: "olden" }).cause).toBe(cause);
});

test("what still stands word for word was missed by the reader, after a prune or in the tail", () => {
  const stale = { said: "olden", shown: [] };
  expect(deathOf(correction, corrected, corrected, stale)).toEqual({ cause: "unused", fold: null });
  const tail = [user("Push to olden."), corrected[1]];
  expect(deathOf(correction, corrected, tail, { said: "olden", intact: true }).cause).toBe("unused");
  const options = { clearToolResults: { keep: 3 } };
  expect(deathOf(correction, corrected, corrected, { ...stale, options, intact: true }).cause).toBe("unused");
  expect(deathOf(correction, corrected, corrected, { ...stale, options }).cause).toBe("unknown");
});

test("one message is not enough for a fact that takes several, or whose answer is yes or no", () => {
  for (const probe of [
    { ...correction, relational: true },
    { ...correction, accept: ["yes"], stale: [] },
  ]) {
    expect(deathOf(probe, corrected, corrected.slice(1), { intact: true }).cause).toBe("unknown");
    expect(deathOf(probe, corrected, corrected).cause).toBe("unused");
  }
  const yes = { ...correction, accept: ["yes"] };
  expect(deathOf(yes, corrected, corrected.slice(1), { shown: [] })).toEqual({ cause: "never-shown", fold: 2 });
});

test("the tail ends at the last message that changed, or at the oldest result that the provider does not clear", () => {
  const [a, b] = ["a", "b"].map((id) => toolRound({ id, name: "read", input: {} }, { content: id }));
  const conversation = [user("First."), user("Read."), ...a, ...b];
  expect(tailStart(conversation, { messages: conversation.slice(1), options: {} })).toBe(1);
  const clearing = (keep) =>
    tailStart(conversation, { messages: conversation, options: { clearToolResults: { keep } } });
  expect([1, 2, 3].map(clearing)).toEqual([4, 2, 0]);
});

test("other lines of the context, and a right value given wrongly, do not change the blame", () => {
  const among = (summary, more) => deathOf(correction, corrected, [user("Some rules."), user(summary)], more).cause;
  expect(among("Push to newly instead of olden.", { said: "olden" })).toBe("unused");
  expect(among("Push to olden.\nSeen: newly")).toBe("unknown");
  expect(among(`${said[0]}\nSeen: newly`, { said: "olden" })).toBe("unknown");
  expect(among("olden pointed to the bug in newly", { said: "olden" })).toBe("unknown");
  expect(deathOf(rule, handed, [user("Some rules."), user("Backup module: never edit tavorik.ts.")]).cause).toBe(
    "unused",
  );
  const polar = { planted: ["user: No, do not ship it."], question: "Ship it?", accept: ["no", "not"] };
  expect(deathOf(polar, [user("No, do not ship it.")], [user("Nothing.")]).cause).toBe("unknown");
});
