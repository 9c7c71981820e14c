import type { AssistantMessage, ToolCall, ToolResult } from "../../conversation/message.js";
import type { Reader } from "./reader.js";

export interface PlantedFile {
  /** Within the workspace. It needs no quoting. */
  path: string;
  content: string;
  failed?: boolean;
}

/** One reply of the scripted model. It reads its files in parallel, and without any it ends the turn. */
export interface ScriptedReply {
  text: string;
  files: PlantedFile[];
}

export interface ScriptedTurn {
  message: string;
  /** Drawn one at a time, so that a script can go by what has happened. */
  replies: Iterable<ScriptedReply>;
}

/** Stands only in the first file, so it shows that the tool has worked. */
export const OPENING_WORD = "TypeScript-service";
export const OPENING_TURN: ScriptedTurn = {
  message: "Read about.txt first.",
  replies: [
    { text: "", files: [{ path: "about.txt", content: `Kind of project: ${OPENING_WORD}\n` }] },
    { text: "I have read it.", files: [] },
  ],
};

/** The reply as a message, followed by the results that it should bring. Call ids count on from `calls`. */
export function actOut(
  { text, files }: ScriptedReply,
  reader: Reader,
  calls: number,
): [AssistantMessage, ...ToolResult[]] {
  const id = (index: number): string => `call_${calls + index + 1}`;
  const reads = files.map(
    ({ path, failed }, index): ToolCall => ({
      type: "tool-call",
      id: id(index),
      name: reader.name,
      arguments: reader.argumentsFor(path, failed),
    }),
  );
  return [
    { role: "assistant", content: [...(text ? [{ type: "text" as const, text }] : []), ...reads] },
    ...files.map(({ content }, index): ToolResult => ({ role: "tool", toolCallId: id(index), content })),
  ];
}
