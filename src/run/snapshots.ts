import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../files.js";
import type { Presented } from "../presentation/view.js";
import { withoutSecrets } from "../secrets/mask.js";
import { lineDiff } from "../text/diff.js";
import { markdownCode, safeText } from "../text/format.js";
import { type Masker, replayMasker } from "../trials/masks.js";
import { SNAPSHOTS } from "./paths.js";

function render(result: Presented): string {
  const sections = result.presentation.summaries.map(
    ({ label, text }) => `## ${label}\n\n${text ? markdownCode(text) : "No summary."}\n`,
  );
  return [
    `<!-- foldcheck summary snapshot, version 1 -->\n# ${result.scenario}: ${result.compactor} on ${result.model}\n`,
    ...sections,
  ].join("\n");
}

/** `position` counts the test's results from 0. */
export function snapshotPath(stem: string, position: number): string {
  return `${SNAPSHOTS}/${stem}${position === 0 ? "" : `.${position + 1}`}.md`;
}

export function writeSnapshot(root: string, path: string, result: Presented, mask: Masker): Promise<void> {
  return writeWhole(join(root, path), mask(withoutSecrets(render(result))));
}

/** Says how the result's summaries differ from the stored ones, if they do. */
export function snapshotDifference(
  root: string,
  path: string,
  result: Presented,
  mask: Masker = replayMasker(),
): string | undefined {
  const update = "Run `vitest run -u` to write it from the fixture.";
  if (!existsSync(join(root, path))) return `The summary snapshot ${path} is missing. ${update}`;
  // The stored one is masked too, since the first releases wrote it as it was.
  const stored = withoutSecrets(new TextDecoder().decode(readFileSync(join(root, path))));
  const diff = lineDiff(mask(stored), mask(withoutSecrets(render(result))));
  return diff
    ? `The summaries differ from the snapshot ${path}. If the change is meant: ${update}\n${safeText(diff)}`
    : undefined;
}
