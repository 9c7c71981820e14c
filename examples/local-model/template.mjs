// Prints a chat template for SmolLM3: node template.mjs PATH/TO/chat_template.jinja > smollm3.jinja
// The model's own template cannot serve as it is: it turns reasoning on, writes today's date into the prompt and leaves
// earlier tool calls out. But the model calls tools only when told of them in that template's words, so they are copied.
import { readFileSync } from "node:fs";

const [path] = process.argv.slice(2);
const original = path ? readFileSync(path, "utf8") : "";
const opening = /xml_tool_string=(".*?")\)/.exec(original)?.[1];
const closing = /xml_tool_string \+ (".*?") -%\}/.exec(original)?.[1];
if (!opening || !closing) {
  console.error("Give the path of the chat_template.jinja of HuggingFaceTB/SmolLM3-3B.");
  process.exit(2);
}
const template = readFileSync(new URL("template.jinja", import.meta.url), "utf8");
process.stdout.write(template.replace("TOOLS_OPENING", () => opening).replace("TOOLS_CLOSING", () => closing));
