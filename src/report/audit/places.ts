import { PLACE_KINDS, type PlaceKind } from "../../audit/losses/places.js";
import type { AuditReport } from "../../audit/report.js";
import { HORIZON_TURNS } from "../../probes/mining/cuts.js";
import { plural } from "../../text/format.js";
import { list, note, paragraph, type Section, table } from "../blocks.js";
import { compactionsIn } from "./compactions.js";
import { columns, evidenceOf, placeIn, settingBlocks } from "./parts.js";

const TITLES: Record<PlaceKind, string> = {
  "edits-discarded": "Earlier edits discarded",
  "edit-repeated": "An edit made again",
  "failure-repeated": "A failed call tried again",
  "wrong-path": "A wrong path to a known file",
};

export function placesSection({ files, losses }: AuditReport, most: number): Section | undefined {
  const compactions = compactionsIn(files);
  if (!losses || compactions.length === 0) return undefined;
  const title = `Where to look (${evidenceOf(files)})`;
  const found = losses.places.filter(({ compactions }) => compactions.hits > 0);
  const [first] = found;
  if (!first || !losses.instruction) {
    const lead = `No compaction was followed within ${HORIZON_TURNS} turns by a discarded or repeated edit, a repeated failure or a wrong path. Other harm, such as a forgotten rule, does not show in this search.`;
    return { title, blocks: [paragraph(lead)] };
  }
  const places = compactions
    .flatMap(({ file, loss }) => loss.places.map((place) => ({ file, ...place })))
    .sort((a, b) => PLACE_KINDS.indexOf(a.kind) - PLACE_KINDS.indexOf(b.kind));
  const items = places.slice(0, most).map(({ file, line, sentence }) => `${placeIn(files, file, line)}: ${sentence}`);
  if (places.length > most) items.push(`--json lists ${plural(places.length - most, "more place")}.`);
  const { text, settings } = losses.instruction;
  const offer =
    "The compaction may not be the cause. You can ask the summary for more, though the effect of that is unmeasured.";
  const titles = [
    `Seen within ${HORIZON_TURNS} turns`,
    `After ${plural(first.compactions.total, "compaction")}`,
    `After ${plural(first.controls.total, "other point")}`,
  ];
  const rows = found.map(({ kind, compactions, controls }) => [
    TITLES[kind],
    `${compactions.hits}`,
    controls.total > 0 ? `${controls.hits}` : "unknown",
  ]);
  const byHand = `No setting for it is confirmed for this agent. If you can edit the summary's prompt, add: ${text}`;
  return {
    title,
    blocks: [
      ...list(items),
      ...table("", columns(1, ...titles), rows),
      note(offer),
      ...(settings.length > 0 ? settingBlocks(settings) : [note(byHand)]),
    ],
  };
}
