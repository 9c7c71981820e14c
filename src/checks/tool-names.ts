import { toolCallsOf } from "../conversation/message.js";
import { type CalibratedCompactor, type FoldSeries, perCompactor } from "./calibrate.js";
import { toolWork } from "./conversations.js";
import type { CheckedFold } from "./record.js";
import { callingInstead } from "./variants.js";

/** A tool that no compactor knows, as one that a user has just added. */
export const UNKNOWN_TOOL = "mcp__tracker__list_tickets";

function onlyCalling(subject: CalibratedCompactor, tool: string): FoldSeries {
  return subject.once((...given) => callingInstead(toolWork(...given), () => tool));
}

export const withUnknownTool = perCompactor((subject) => onlyCalling(subject, UNKNOWN_TOOL));

/** A history of the results of each tool that the user has named, or of an unknown tool if none is named. */
export const withEachTool = perCompactor((subject): FoldSeries[] =>
  subject.tools.length === 0
    ? [withUnknownTool(subject)]
    : subject.tools.filter((tool) => !subject.pin.includes(tool)).map((tool) => onlyCalling(subject, tool)),
);

/** The tool that every call of a fold's input goes to, if there is one. */
export function soleTool({ before }: Pick<CheckedFold, "before">): string | undefined {
  const names = new Set(before.flatMap(toolCallsOf).map(({ name }) => name));
  return names.size === 1 ? [...names][0] : undefined;
}
