// Plays the model for a real agent. The replies follow a script, and the simulator bills each request.
import { countText } from "../../dist/conversation/tokens.js";
import { apiUsageSchema, readPasses } from "../../dist/models/api-usage.js";
import { costAt, ratesFor, totalOf } from "../../dist/models/prices.js";
import { promptTokens } from "../../dist/models/usage.js";
import { profileOfName } from "../../dist/serve/profile.js";
import { digestText } from "../../dist/simulator/compose.js";
import { createSimulator } from "../../dist/simulator/simulator.js";
import { apiOfPath } from "../../dist/wire/body.js";
import { decodeRequest } from "../../dist/wire/decode.js";
import { digest } from "../../dist/wire/digest.js";
import { encodeReply } from "../../dist/wire/encode.js";
import { listen } from "../../dist/wire/loopback.js";

const SUMMARY_TOKENS = 2000;

/** Most agents ask for a summary with no tools. Claude Code offers them, and names the tags that it wants back. */
function purposeOf({ tools, messages }, started) {
  if (!tools) return started ? "summary" : "title";
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return /<example>.*<summary>/.test(JSON.stringify(unanswered)) ? "summary" : "turn";
}

/** `toRead` holds the files that the model has yet to read in this turn, and `requests` all that it was sent. */
export async function scriptedModel() {
  const simulator = createSimulator({ profileFor: profileOfName, now: Date.now });
  const model = { toRead: [], requests: [] };

  function replyTo(request, purpose, id) {
    if (purpose === "summary") {
      const text = digestText(id, SUMMARY_TOKENS);
      return { type: "text", text: request.tools ? `<summary>\n${text}\n</summary>` : text };
    }
    const file = purpose === "turn" && model.toRead.shift();
    if (!file) return { type: "text", text: "Done." };
    const { name } = request.tools.find((tool) => /^(bash|exec_command)$/i.test(tool.name));
    const input = name === "exec_command" ? { cmd: `cat ${file}` } : { command: `cat ${file}` };
    return { type: "tool-call", id: `call_${id.slice(0, 20)}`, name, arguments: JSON.stringify(input) };
  }

  const server = await listen(0, async (incoming) => {
    const api = apiOfPath(new URL(incoming.url).pathname);
    if (!api) return new Response(null, { status: 404 });
    const text = await incoming.text();
    const body = JSON.parse(text);
    const { request, stream } = decodeRequest(api, body);
    const whole = JSON.stringify({ ...body, stream: false, stream_options: undefined });
    const billed = await simulator(
      new Request(incoming.url, { method: "POST", headers: incoming.headers, body: whole }),
    );
    if (!billed.ok) {
      console.error(`The simulator refused a request: ${await billed.clone().text()}`);
      return billed;
    }
    const reported = readPasses(apiUsageSchema.parse((await billed.json()).usage))[0];
    const purpose = purposeOf(request, model.requests.length > 2);
    const id = digest(text, String(model.requests.length));
    const part = replyTo(request, purpose, id);
    const usage = { ...reported.usage, output: countText(part.text ?? part.arguments) };
    const { longWrite = 0 } = reported;
    const { prices, dialect } = profileOfName(body.model, api);
    const usd = totalOf(costAt(ratesFor(prices, promptTokens(usage)), usage, longWrite));
    model.requests.push({ purpose, tokens: promptTokens(usage), usage, longWrite, usd, text });
    const stop = part.type === "text" ? "end" : "tool-calls";
    const reply = { message: { role: "assistant", content: [part] }, stop, usage, longWrite, reasoningTokens: 0 };
    return encodeReply(api, reply, { model: body.model, stream, dialect, id, at: Date.now(), streamUsage: true });
  });
  return Object.assign(model, server);
}
