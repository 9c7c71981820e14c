// An OpenAI Chat server that answers at once. It prints its port.
import { createServer } from "node:http";

const server = createServer((request, response) => {
  let bytes = 0;
  request.on("data", (chunk) => {
    bytes += chunk.length;
  });
  request.on("end", () => {
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", content: "A short reply." }, finish_reason: "stop" }] },
      { choices: [], usage: { prompt_tokens: Math.ceil(bytes / 3), completion_tokens: 4 } },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
});
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
