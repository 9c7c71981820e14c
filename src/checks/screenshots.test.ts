import { describe, expect, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { fullTextOf } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { runChecks } from "./index.js";
import { compactor, window } from "./kinds.testkit.js";

const IDS = ["fits-window", "shrinks"];
const verdicts = ({ checks }) => checks.map(({ verdict }) => verdict);
const run = (subject, images, size = window) => runChecks(subject, { window: size, conversations: 0, images }, IDS);

const blindToImages = compactor(() => ({ size: (messages) => countText(messages.map(fullTextOf).join("\n")) }));
const sendsBase64 = compactor(() => ({ label: (message) => JSON.stringify(message.attachments ?? message.role) }));

describe("a history of screenshots", () => {
  test("fails a compactor that counts only text", async () => {
    const report = await run(blindToImages, true);
    expect(verdicts(report)).toEqual(["pass", "fail"]);
    expect(report.checks[1].detail).toMatch(/of mostly screenshots.*Count an image by its pixels/s);
  });

  test("fails a compactor that sends base64 as text", async () => {
    const report = await run(sendsBase64, true);
    expect(verdicts(report)).toEqual(["fail", "pass"]);
    expect(report.checks[0].detail).toMatch(/base64 of the image in message \d+ as text/);
  });

  test("only warns unless the agent is said to handle images, and is not tried if it is said not to", async () => {
    const report = await run(sendsBase64, undefined);
    expect(verdicts(report)).toEqual(["pass", "pass"]);
    expect(report.warnings).toEqual([expect.stringMatching(/base64.*images: true/)]);
    expect((await run(sendsBase64, false)).warnings).toBeUndefined();
  });

  test.for([
    ["names them", compactor()],
    ["sends them as images", builtInCompactor("in-context")],
    ["summarises in slices", builtInCompactor("sequential-rolling")],
    ["prunes them", builtInCompactor("prune"), 32_000],
    ["truncates", builtInCompactor("truncate")],
  ])("passes a compactor that %s", async ([, sound, size]) => {
    const { checks } = await run(sound, true, size);
    expect(checks.filter(({ verdict }) => verdict !== "pass" && verdict !== "skipped")).toEqual([]);
  });
});
