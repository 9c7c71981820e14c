// Checks one compactor in one of three ways, and prints how long that took. Usage: node bench/check.mjs WAY
import { fileURLToPath } from "node:url";
import { checkCompactor, commandCompactor, fromOpenAIChat, toOpenAIChat, withOwnClient } from "../dist/index.js";

const command = `"${process.execPath}" "${fileURLToPath(new URL("check-subject.mjs", import.meta.url))}"`;
const WAYS = {
  async "in-process"() {
    const { compactWith } = await import("./check-subject.mjs");
    return withOwnClient(async (input, gateway) =>
      fromOpenAIChat(await compactWith({ ...input, messages: toOpenAIChat(input.messages) }, gateway)),
    );
  },
  persistent: () => commandCompactor(command, { persistent: true }),
  "each-fold": () => commandCompactor(command),
};

const { checks } = await checkCompactor(await WAYS[process.argv[2]]());
const failed = checks.find(({ verdict }) => verdict !== "pass");
if (failed) throw new Error(`${failed.id}: ${failed.detail}`);
console.log(performance.now() / 1000);
