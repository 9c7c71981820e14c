import { SUBJECTS, survey, versionOf, WINDOW } from "./libraries/survey.js";

const row = (...cells: string[]): string => `| ${cells.map((cell) => cell.replace(/[|<]/g, "\\$&")).join(" | ")} |`;

console.log(row("Library", "Check", "Seen"));
console.log("|---|---|---|");
for (const subject of SUBJECTS) {
  const name = `${subject.library} ${versionOf(subject.library)}, \`${subject.call}\``;
  const findings = await survey(subject);
  if (findings.length === 0) console.log(row(name, "", "No check failed."));
  for (const [index, { check, seen }] of findings.entries()) console.log(row(index === 0 ? name : "", check, seen));
}
console.log(
  `\nThe window is ${WINDOW.toLocaleString("en-US")} tokens and the target half of it. Several rows are deliberate limits:\n`,
);
for (const { call, setup } of SUBJECTS) console.log(`- \`${call}\`: ${setup}`);
