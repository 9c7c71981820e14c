import { z } from "zod";

const runSchema = z.object({
  before: z.string(),
  text: z.string(),
  lengths: z.string().regex(/^\d+( \d+)*$/),
  after: z.string(),
});
/** An event as it was sent, or a run of events that differ only in their piece of `text`. */
export const eventsSchema = z.array(z.union([z.string(), runSchema]));
type Events = z.infer<typeof eventsSchema>;

const PIECE =
  /^(.*?"(?:content|text|delta|thinking|reasoning|reasoning_content|arguments|partial_json)":)("(?!")[^"\\]*(?:\\.[^"\\]*)*")(.*)$/s;
const LONGEST_DELTA = 2000;

/** A stream spends some 200 bytes on each token. Joined, its text can be read and diffed. */
export function joinEvents(stream: string): Events {
  const events: Events = [];
  for (const event of stream.split(/(?<=\n\n)/)) {
    const [, before, quoted, after] = (event.length <= LONGEST_DELTA && PIECE.exec(event)) || [];
    if (before === undefined || quoted === undefined || after === undefined) {
      events.push(event);
      continue;
    }
    const text: string = JSON.parse(quoted);
    const last = events.at(-1);
    if (typeof last === "object" && last.before === before && last.after === after) {
      last.text += text;
      last.lengths += ` ${text.length}`;
    } else events.push({ before, text, lengths: String(text.length), after });
  }
  return events;
}

export function splitEvents(events: Events): string {
  const pieces = events.flatMap((event) => {
    if (typeof event === "string") return [event];
    let end = 0;
    const run = event.lengths.split(" ").map((length) => {
      const start = end;
      end += Number(length);
      return event.before + JSON.stringify(event.text.slice(start, end)) + event.after;
    });
    if (end !== event.text.length) throw new Error("a reply's text does not have its recorded length");
    return run;
  });
  return pieces.join("");
}
