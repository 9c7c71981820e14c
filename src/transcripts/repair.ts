import {
  type AssistantMessage,
  type Message,
  type Part,
  systemPromptLength,
  type ToolResult,
  user,
} from "../conversation/message.js";

const REPAIRS = {
  failed: "Aborted or failed turns left out",
  empty: "Empty messages left out",
  unanswered: "Unanswered tool calls given an error result",
  orphan: "Tool results without a call turned into user messages",
  moved: "Tool results moved up to their call",
  id: "Tool call ids replaced because they repeat or an API would refuse them",
  name: "Tool names changed because an API would refuse them",
  system: "System messages in mid-conversation turned into user messages",
  opening: "User messages added to open the conversation",
};
type Note = (repair: keyof typeof REPAIRS) => void;

const VALID_ID = /^[\w-]{1,40}$/;
const NO_RESULT = "The log has no result for this call.";
const OPENING = "The log starts here, in the middle of a session.";

function isEmpty(message: Message): boolean {
  if (message.role !== "assistant") return message.role !== "tool" && message.content.trim() === "";
  // Unsigned reasoning is not sent to every API, so it cannot be all that a message holds.
  return !message.content.some((part) => part.type === "tool-call" || (part.type === "text" && part.text.trim()));
}

/** Puts a result right after each call. The log's own result fills it in, wherever that turns up. */
class Pairs {
  private readonly usedIds = new Set<string>();
  private readonly open = new Map<string, { result: ToolResult; turn: Message }[]>();
  readonly unanswered = new Set<ToolResult>();

  constructor(private readonly note: Note) {}

  call(turn: AssistantMessage): Message[] {
    const results: ToolResult[] = [];
    const content = turn.content.map((part): Part => {
      if (part.type !== "tool-call") return part;
      const id = this.uniqueId(part.id);
      const name = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "tool";
      if (name !== part.name) this.note("name");
      const result: ToolResult = { role: "tool", toolCallId: id, content: NO_RESULT, isError: true };
      results.push(result);
      this.unanswered.add(result);
      // Some servers number their calls afresh in each turn, so the latest turn's calls win.
      const waiting = this.open.get(part.id);
      if (waiting?.[0]?.turn === turn) waiting.push({ result, turn });
      else this.open.set(part.id, [{ result, turn }]);
      return { ...part, id, name };
    });
    return [{ role: "assistant", content }, ...results];
  }

  /** Returns the turn whose call this answers, if any does. */
  answer({ toolCallId, content, attachments, isError }: ToolResult): Message | undefined {
    const call = this.open.get(toolCallId)?.shift();
    if (!call) return undefined;
    call.result.content = content;
    if (attachments) call.result.attachments = attachments;
    if (!isError) delete call.result.isError;
    this.unanswered.delete(call.result);
    return call.turn;
  }

  private uniqueId(logged: string): string {
    let id = logged;
    for (let number = this.usedIds.size; !VALID_ID.test(id) || this.usedIds.has(id); number++) id = `call_${number}`;
    if (id !== logged) this.note("id");
    this.usedIds.add(id);
    return id;
  }
}

/** Makes a logged history a request that every API takes, and says what that took. */
export function repair(logged: readonly { message: Message; failed?: boolean }[]): {
  messages: Message[];
  repairs: string[];
} {
  const counts = new Map<keyof typeof REPAIRS, number>();
  const note: Note = (kind) => counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const pairs = new Pairs(note);
  const messages: Message[] = [];
  let latest: Message | undefined;
  for (const { message, failed } of logged) {
    if (failed) note("failed");
    else if (isEmpty(message)) note("empty");
    else if (message.role === "tool") {
      const turn = pairs.answer(message);
      if (turn === latest && turn) continue;
      note(turn ? "moved" : "orphan");
      if (turn) continue;
      latest = user(`Result of a tool call that is not in the log:\n${message.content}`);
      messages.push(latest);
    } else {
      const misplaced = message.role === "system" && latest !== undefined && latest.role !== "system";
      if (misplaced) note("system");
      latest = misplaced ? user(message.content) : message;
      for (const added of latest.role === "assistant" ? pairs.call(latest) : [latest]) messages.push(added);
    }
  }
  if (pairs.unanswered.size > 0) counts.set("unanswered", pairs.unanswered.size);
  const start = systemPromptLength(messages);
  if (messages[start]?.role === "assistant") {
    note("opening");
    messages.splice(start, 0, user(OPENING));
  }
  return { messages, repairs: [...counts].map(([kind, count]) => `${REPAIRS[kind]}: ${count}`) };
}
