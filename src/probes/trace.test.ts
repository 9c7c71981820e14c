import { expect, test } from "vitest";
import { assistant, user } from "../conversation/message.js";
import { traceDeath } from "./trace.js";

const RULE = "A hard rule for the backup module: never edit the file\ntavorik.ts.";
const handed = [user(RULE), assistant("Understood.")];
const probe = {
  planted: [`user: ${RULE.replace("\n", " ")}\nassistant: Understood.`],
  question: "Which file of the backup module must never be edited?",
  accept: ["tavorik"],
};
const causeOf = (summary, shown = handed) =>
  traceDeath(probe, { text: "UNKNOWN", grade: "wrong" }, [
    { fold: 1, handed, shown, context: [user(summary)], options: {} },
  ]).cause;

test.each([
  ["- Backup module: never edit `tavorik.ts`.", "unused"],
  ["Backup module: always edit the file tavorik.ts.", "unknown"],
  ["Backup module: edit the file tavorik.ts.", "unknown"],
  ["The rule to never edit the backup module's tavorik.ts was lifted.", "unknown"],
  ["Files: tavorik.ts, bemusal.ts", "unknown"],
  [JSON.stringify(handed), "unknown"],
  [JSON.stringify(`${JSON.stringify(RULE.replace("\n", " "))}\n`), "unknown"],
  ["Nothing of note.", "dropped"],
])("the summary %j is traced as %s", (summary, cause) => {
  expect(causeOf(summary)).toBe(cause);
});

test("a summariser that was shown the fact in escaped JSON was shown it", () => {
  expect(causeOf("Nothing of note.", [user(JSON.stringify(JSON.stringify(handed)))])).toBe("dropped");
  expect(causeOf("Nothing of note.", [user("Understood.")])).toBe("never-shown");
});
