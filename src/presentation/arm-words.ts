import { capitalise } from "../text/format.js";

const STARTS_FROM = new Map([
  ["full", "whole transcript"],
  ["incremental", "last compaction"],
]);

/** The names that hindsight gives to its only arm. They tell the reader nothing. */
const UNNAMED = ["reader", "ceiling"];

/** The head of a column whose cells are `armCell`s. */
export const ARM_COLUMN = "Starts from";

/** A user's scenario names its own arms, and those names stand as they are. */
export function armCell(arm: string): string {
  return STARTS_FROM.get(arm) ?? arm;
}

/** "starting from the whole transcript". Empty for the usual way to compact, unless there are `several` to tell apart. */
export function armPhrase(arm: string, several = false): string {
  if (UNNAMED.includes(arm) || (arm === "incremental" && !several)) return "";
  return STARTS_FROM.has(arm) ? `starting from the ${armCell(arm)}` : `with ${arm}`;
}

/** A title or a place, followed by its arm. */
export function withArm(title: string, arm: string, several = false): string {
  return [title, armPhrase(arm, several)].filter(Boolean).join(", ");
}

/** `clause` as a sentence that opens with its arm. */
export function armSentence(arm: string, several: boolean, clause: string): string {
  return capitalise([armPhrase(arm, several), clause].filter(Boolean).join(", "));
}

/** The label of a figure that each arm has. */
export function armLabel(arm: string, label: string): string {
  return STARTS_FROM.has(arm) || UNNAMED.includes(arm) ? withArm(label, arm) : `${label}, ${arm}`;
}
