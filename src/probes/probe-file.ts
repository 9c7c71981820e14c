import { z } from "zod";
import { fullTextOf, type Message } from "../conversation/message.js";
import { InputError, parseInput } from "../errors.js";
import { readJson } from "../files.js";
import { quote } from "./plant.js";
import type { PlantedProbe } from "./probe.js";
import { mentions } from "./score.js";

const value = z.union([z.string().trim().min(1), z.number().transform(String)]);
const values = z.union([z.array(value), value.transform((one) => [one])]);
const questionsSchema = z.array(
  z.strictObject({
    question: z.string().min(1),
    accept: values,
    reject: values.optional(),
    stale: values.optional(),
    class: z.string().default("user"),
    /** Words of the message that states the fact, where the answer itself does not stand in it. */
    quote: value.optional(),
  }),
);
const fileSchema = z.object({ version: z.literal(1), probes: questionsSchema });

/** Reads a user's questions about facts that already stand in `messages`. `own` leaves planted messages out. */
export function readProbeFile(path: string, messages: readonly Message[], own: ReadonlySet<Message>): PlantedProbe[] {
  const json = readJson(path, 'PROBES must name a JSON file such as [{ "question": "…", "accept": ["…"] }].');
  const subject = `PROBES (${path})`;
  const questions = Array.isArray(json)
    ? parseInput(questionsSchema, json, subject)
    : parseInput(fileSchema, json, subject).probes;
  return questions.map(({ quote: words, ...probe }, index) => {
    const sought = words ? [words] : probe.accept;
    const valueAt = messages.findLastIndex((message) => own.has(message) && mentions(fullTextOf(message), sought));
    const holder = messages[valueAt];
    if (sought.length > 0 && !holder) {
      throw new InputError(
        `${subject}: probe ${index + 1} looks for "${sought[0]}", which is not in the transcript. Correct it, or give "quote": words of the message that states the fact.`,
      );
    }
    const planted = holder ? [`${holder.role}: ${quote(holder, sought)}`] : [];
    return {
      ...probe,
      id: `file-${index + 1}`,
      planted,
      valueAt,
      settledAt: valueAt + 1,
      relational: words !== undefined,
    };
  });
}
