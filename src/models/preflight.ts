import { APIS, toolRound, user } from "../conversation/message.js";
import { InputError } from "../errors.js";
import type { Model } from "./model.js";
import { ModelError } from "./model-error.js";
import type { ReasoningLevel } from "./profile.js";

const TOOL = { name: "get_time", description: "Tell the time.", parameters: { type: "object", properties: {} } };

/** Every scenario sends tool calls that the model never made. One tiny request finds out whether it takes them. */
export async function preflight(model: Model, reasoning: ReasoningLevel): Promise<void> {
  const messages = [
    user("What time is it?"),
    ...toolRound({ id: "call_time", name: TOOL.name, input: {} }, { content: "12:00" }),
  ];
  try {
    await model.complete({ messages, tools: [TOOL], reasoning, maxOutputTokens: 16, cacheAfter: [] });
  } catch (error) {
    if (!(error instanceof ModelError) || error.kind !== "refused") throw error;
    const { provider, name, api, reasoningLevels, dialect } = model.profile;
    const served = APIS.filter(
      (other) => other !== api && (dialect === "openai" ? other !== "messages" : dialect !== "anthropic"),
    );
    const cures = [
      ...served.map((other) => `MODELS=${provider}/${name}@${other}`),
      ...reasoningLevels
        .filter((level) => level !== reasoning)
        .slice(0, 1)
        .map((level) => `REASONING=${level}`),
    ];
    throw new InputError(
      `${model.id} refused a written tool history at REASONING=${reasoning}, so nothing more was sent. Try ${cures.join(" or ")}.\n${error.message}`,
    );
  }
}
