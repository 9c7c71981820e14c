import { type Message, textOf } from "../conversation/message.js";

const SHARED_EDGE = 20;
const LONGEST_NOTICE = 300;
const NOTICE = /remov|omit|truncat|drop|prun|clear|elid|trimm|delet|discard|shorten|archiv|hidden|left out|cut/i;

/** Whether messages went and new prose came. An edit in place, or a notice that something is gone, is pruning. */
export function wroteSummary(before: readonly Message[], after: readonly Message[]): boolean {
  const texts = before.map(textOf);
  const isNew = (text: string): boolean =>
    text !== "" &&
    !(text.length <= LONGEST_NOTICE && NOTICE.test(text)) &&
    !texts.some((old) => old.startsWith(text.slice(0, SHARED_EDGE)) || old.endsWith(text.slice(-SHARED_EDGE)));
  return after.length < before.length && after.some((message) => message.role !== "tool" && isNew(textOf(message)));
}
