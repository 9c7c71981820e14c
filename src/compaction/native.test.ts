import { expect, test } from "vitest";
import { partsOf, system, user } from "../conversation/message.js";
import { simulatedModel } from "../simulator/model.js";
import { nativeCompaction } from "./native.js";

test.each([
  [true, true],
  // As in a fixture from before the field.
  [undefined, false],
])("with summaryKeepsReasoning %s, thinking after Anthropic's summary is kept: %s", async (field, kept) => {
  const { model } = simulatedModel("sim/anthropic");
  model.profile.summaryKeepsReasoning &&= field;
  const ask = (messages) => model.complete({ messages, maxOutputTokens: 100 });
  const messages = [system("Be brief.")];
  for (let turn = 0; turn < 6; turn++) {
    messages.push(user(`${turn} ${"word ".repeat(400)}`));
    messages.push((await ask(messages)).message);
  }
  const compactor = nativeCompaction({ tailTokens: 900, summaryTokens: 200 });
  const folded = await compactor({ messages, model, tools: [], options: {}, window: 4000, target: 2000 });
  expect(folded.flatMap(partsOf).some(({ type }) => type === "reasoning")).toBe(kept);
  expect((await ask([...folded, user("Go on.")])).stop).toBe("end");
});
