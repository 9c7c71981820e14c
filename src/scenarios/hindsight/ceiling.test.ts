import { expect, test } from "vitest";
import { fold } from "../../compaction/fold.js";
import { singleShot } from "../../compaction/single-shot.js";
import { assistant, user } from "../../conversation/message.js";
import { v2 } from "../../generators/v2/generator.js";
import { v3 } from "../../generators/v3/generator.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { recordOf } from "../../thread/record.js";
import { fatesOf } from "./ceiling.js";

const thinking = (text, said) => ({
  role: "assistant",
  content: [{ type: "reasoning", text }, ...assistant(said).content],
});

test.each([v2, v3])("under generator $version, a value that stood only in reasoning is not owed", async (generator) => {
  const history = [
    user("Look. ".repeat(300)),
    thinking("It is oldThought or saidAloud.", "It is saidAloud."),
    user("Go on."),
    thinking("It is tailThought.", "Done."),
  ];
  const model = scriptedModel(() => "The summary.", { reasoningAfterEdit: "refused" });
  const request = { messages: history, tools: [], options: {}, model, window: 8000, target: 1000, state: undefined };
  const done = await fold(singleShot({ tailTokens: 1, recentKeep: 2 }), {
    ...request,
    wording: generator.summaries,
  });
  const record = recordOf({ ...request, before: history }, done);
  const needed = ["oldThought", "saidAloud", "tailThought"].map((value) => ({ value }));
  expect(await fatesOf({ history, needed }, record)).toEqual([{ value: "saidAloud", fate: "shown" }]);
  expect(JSON.stringify(record.shown).includes("oldThought")).toBe(generator === v2);
});
