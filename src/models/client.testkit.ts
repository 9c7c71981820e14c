import { user } from "../conversation/message.js";
import { createSimulator } from "../simulator/simulator.js";
import { createModel } from "./client.js";
import { resolveProfile } from "./resolve.js";

export const KEY = "key-0123456789abcdef";
export const hello = { messages: [user("hello")], maxOutputTokens: 100 };

/** `tamper` gets the simulator's own response and the attempt's number. */
export function connect(id, tamper = (response) => response, { profile: overrides, config, ...extra } = {}) {
  const profile = { ...resolveProfile(id, config), ...overrides };
  const simulator = createSimulator({ profileFor: () => profile, now: () => 0 });
  const [sent, kept, waits] = [[], [], []];
  const fetch = async (url, init) => {
    sent.push({ url, ...init, json: JSON.parse(init.body) });
    return tamper(await simulator(new Request(url, init)), sent.length, init);
  };
  const connection = {
    baseUrl: "http://provider.invalid/v1",
    apiKey: KEY,
    fetch,
    now: () => 0,
    sleep: async (ms) => void waits.push(ms),
    onExchange: (exchange) => kept.push(exchange),
    ...extra,
  };
  return { model: createModel({ id, profile, evidence: "live", connection }), sent, kept, waits };
}

export const sse = (...events) =>
  new Response(
    events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""),
    { headers: { "content-type": "text/event-stream" } },
  );
export const kindOf = (call) =>
  call.then(
    () => "reply",
    (error) => error.kind,
  );
