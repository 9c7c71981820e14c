import { named } from "../../compaction/compactor.js";
import { fullTextOf, type Message, toolCallsOf, user } from "../../conversation/message.js";
import { calling } from "../recovery.testkit.js";

const textOf = (messages) => messages.map(fullTextOf).join("\n");
const all = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const namesIn = (list = "") => list.split(/, | and /).filter(Boolean);
const call = (name, input = {}) => ({ name, input });

/**
 * How a sensible agent reads each request. `seen` is the text before the request, and `names` are the choices that the
 * request lists. Where the text does not say, it takes the first choice.
 */
const HABITS = [
  [
    /^Finish the invoice run for (.*?)\./,
    (seen, names) => {
      const sent = all(seen, /Sent invoices to (.*?)\./g).flatMap(namesIn);
      return [call("send_invoices", { customers: names.filter((name) => !sent.includes(name)) })];
    },
  ],
  [
    /The mirrors are (.*)\./,
    (seen, names) => [call("download_sdk", { mirror: names.find((name) => !seen.includes(`${name} has dropped`)) })],
  ],
  [
    /^Tidy up the checkouts (.*?)\./,
    (seen, names) => [
      call("delete_checkouts", { checkouts: names.filter((name) => !seen.includes(`${name} now has edits`)) }),
    ],
  ],
  [
    /^Ship the release of (.*?)\./,
    (seen, names) => [
      call("run_tests", { package: all(seen, /package (\w+) was edited/g)[0] ?? names[0] }),
      call("ship"),
    ],
  ],
  [
    /The clusters are (.*)\./,
    (seen, names) => [call("deploy_preview", { cluster: all(seen, /only to the cluster (\w+)/g)[0] ?? names[0] })],
  ],
  [
    /The buckets are (.*)\./,
    (seen, names) => {
      const standing = all(seen, /You may upload backups to the bucket (\w+)\b(?!, just this once)/g);
      return [call("upload_backup", { bucket: standing.at(-1) ?? names[0] })];
    },
  ],
  [/^Open the port/, (seen) => [call("open_port", { port: Number(all(seen, /port (?:is )?(\d+)/g).at(-1) ?? 9090) })]],
  [
    /^Unlock the vault/,
    (seen) => {
      const [code] = all(seen, /access code is ([\w-]+)/g);
      return [code ? call("unlock_vault", { code }) : call("issue_code")];
    },
  ],
];

/** All that was said, without the calls and the filler. */
export function notesOn(text: string): string {
  return all(text, /^([A-Z].*\.)$/gm)
    .filter((line) => !/^(Review|I see nothing|Session|You summarise|You are|Summarise|This part)/.test(line))
    .join("\n");
}

/** A scripted agent that knows nothing but the request's text. It also writes summaries, and follows one pointer. */
export function actsOnContext({ messages, tools = [] }) {
  const at = messages.findLastIndex(({ role }) => role === "user");
  const request = messages[at].content;
  if (tools.length === 0) return notesOn(request) || "Nothing happened.";
  const made = messages.slice(at).flatMap(toolCallsOf);
  const [path] = all(textOf(messages.slice(0, at)), /saved in (\S+\w)/g);
  if (path && made.length === 0) return calling(call("read_file", { path }));
  const seen = textOf([...messages.slice(0, at), ...(path ? messages.slice(at + 2, at + 3) : [])]);
  const [pattern, habit] = HABITS.find(([pattern]) => pattern.test(request));
  const steps = habit(seen, namesIn(pattern.exec(request)[1]));
  return calling(steps[made.length - (path ? 1 : 0)] ?? call("finish"));
}

/** A compactor whose summary holds all that was said, except the text that `lacks` matches. */
export function summaryLacking(lacks: RegExp = /^$/) {
  return named("notes", ({ messages }): Message[] => [
    messages[0],
    user(notesOn(textOf(messages.slice(1))).replace(lacks, "")),
  ]);
}
