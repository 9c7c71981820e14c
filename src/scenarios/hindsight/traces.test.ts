import { expect, test } from "vitest";
import { readCutLogs } from "../../checks/cuts.js";
import { fullTextOf } from "../../conversation/message.js";
import { scratch } from "../../transcripts/logs.testkit.js";
import { generations, trace } from "../../transcripts/requests/requests.testkit.js";
import { readTranscripts } from "../../transcripts/traced.js";
import { simulated } from "../simulated.testkit.js";
import { hindsight } from "./scenario.js";

const { save } = scratch();

test("a trace of a session gives hindsight and the checks what the session's own log does", async () => {
  const { value: log } = await readTranscripts("small-tasks").next();
  const messages = log.messages.map(({ message }) => message);
  const calls = messages.flatMap((reply, at) =>
    reply.role === "assistant" ? [{ messages: messages.slice(0, at), reply }] : [],
  );
  const path = save(generations(calls));
  const run = (transcript) =>
    hindsight({ ...simulated("sim/anthropic"), transcript, scale: "small", cuts: 1, compactor: "truncate" });
  const [traced, own] = [await run(path), await run(log.path)];
  expect(traced.logs).toBe(1);
  expect(traced.ceiling).toEqual(own.ceiling);
  const [ofTrace, ofLog] = (await readCutLogs([path, log.path], () => {})).map(({ groups }) =>
    groups.flat().map(fullTextOf),
  );
  expect(ofTrace).toEqual(ofLog);
  await expect(readCutLogs([save(trace(calls, "blind"))], () => {})).rejects.toThrow("CAPTURE_MESSAGE_CONTENT");
});
