import ms from "ms";
import { agentOf } from "../../audit/agents/agents.js";
import type { AuditReport } from "../../audit/report.js";
import { type Advice, LEAST_SAVING, type TradeOff } from "../../audit/what-if/advice.js";
import { OWN_NAME, RECORDED } from "../../audit/what-if/plans.js";
import type { TradeOffs } from "../../audit/what-if/search.js";
import { distinct } from "../../group.js";
import { capitalise, formatPercent, formatSeconds, formatTokens, formatUsd, plural } from "../../text/format.js";
import { type Block, note, paragraph, type Section } from "../blocks.js";
import { settingBlocks } from "./parts.js";
import { tradeOffTable } from "./what-if.js";

/** The policies that could be advised and that no other beats on both dollars and compactions, fewest compactions first. */
export function bestOptions({ options }: TradeOffs): TradeOff[] {
  let most = 0;
  return options
    .filter(({ advisable }) => advisable)
    .sort((a, b) => a.folds - b.folds || b.savedUsd - a.savedUsd)
    .filter(({ savedUsd }) => {
      const isBetter = savedUsd > most;
      most = Math.max(most, savedUsd);
      return isBetter;
    });
}

/** Dollars, compactions and waiting. */
function outcome(
  { savedUsd, folds, extraWaitSeconds }: Advice | TradeOff,
  { billUsd, foldsBefore }: TradeOffs,
): string {
  const dollars = `${formatUsd(Math.abs(savedUsd))} (${formatPercent(Math.abs(savedUsd) / (billUsd || 1))})`;
  const money = savedUsd < 0 ? `cost ${dollars} more` : `save ${dollars}`;
  if (folds === foldsBefore) return `would ${money}, with no more compactions and no more waiting`;
  const waiting = `${formatSeconds(Math.abs(extraWaitSeconds))} ${folds > foldsBefore ? "more" : "less"} waiting`;
  return `would ${money}, with ${plural(folds, "compaction")} in place of ${foldsBefore}, and ${waiting}`;
}

function adviceSentences(advice: Advice, tradeOffs: TradeOffs): string[] {
  const { triggerTokens, lifetimeSeconds } = advice;
  const steps = [
    ...(triggerTokens === null ? [] : [`compact at ${formatTokens(triggerTokens)} tokens`]),
    ...(lifetimeSeconds === null ? [] : [`keep the cache for ${ms(1000 * lifetimeSeconds, { long: true })}`]),
  ].join(" and ");
  const { chosenOn, confirmedOn } = tradeOffs.confirmation ?? {};
  const evidence =
    chosenOn && confirmedOn
      ? `It was chosen on ${plural(chosenOn.logs, "session")}, where it saves ${formatPercent(chosenOn.savedShare)}. On the other ${confirmedOn.logs} it saves ${formatPercent(confirmedOn.savedShare)}.`
      : "It was chosen on this one session. Audit a folder of sessions to confirm it on others.";
  return [`${capitalise(steps)}. That ${outcome(advice, tradeOffs)}.`, evidence];
}

function whyNoChange({ confirmation, maxAddedCompactions, options, billUsd, foldsBefore }: TradeOffs): string {
  if (confirmation?.confirmedOn) {
    const { policy, chosenOn, confirmedOn } = confirmation;
    return `The best policy on half of the sessions, "${policy}", saves ${formatPercent(chosenOn.savedShare)} there but ${formatPercent(confirmedOn.savedShare)} on the rest.`;
  }
  const worthwhile = options.filter(({ advisable, savedUsd }) => advisable && savedUsd >= LEAST_SAVING * billUsd);
  const least = `${formatPercent(LEAST_SAVING)} of the bill`;
  if (worthwhile.length === 0) return `No other trigger or cache lifetime would save ${least}.`;
  return worthwhile.some(({ folds }) => folds - foldsBefore <= maxAddedCompactions)
    ? `No other trigger or cache lifetime saves ${least} on both halves of the sessions.`
    : `To save ${least} would take more added compactions than the limit of ${maxAddedCompactions}.`;
}

/** The rows nearest to the advice, or to changing nothing. */
function shownOptions(tradeOffs: TradeOffs, advice: Advice | null, most: number): TradeOff[] {
  const named = (name: string | undefined): TradeOff[] => tradeOffs.options.filter(({ policy }) => policy === name);
  const always = [...named(RECORDED.name), ...named(advice?.policy), ...named(OWN_NAME)];
  const best = bestOptions(tradeOffs);
  // The first and the last show how far the trade-off goes.
  const others = best.toSorted(
    (a, b) => Math.abs(a.folds - (advice?.folds ?? 0)) - Math.abs(b.folds - (advice?.folds ?? 0)),
  );
  const ends = [best.findLast(({ folds }) => folds <= tradeOffs.foldsBefore), best.at(-1)].filter(
    (option) => option !== undefined,
  );
  const [recorded, ...rest] = distinct([...always, ...ends, ...others]).slice(0, Math.max(most, always.length));
  return [recorded as TradeOff, ...rest.sort((a, b) => a.folds - b.folds)];
}

function caveats({ files }: AuditReport, { wait, afterCompaction, logs, maxAddedCompactions }: TradeOffs): string[] {
  const assumed = [
    ...(wait.source === "reference" ? [`takes ${formatSeconds(wait.seconds)}`] : []),
    ...(afterCompaction.source === "assumed" ? [`leaves ${formatTokens(afterCompaction.tokens)} tokens`] : []),
  ];
  return [
    `The advice may add ${plural(maxAddedCompactions, "compaction")} at most (--max-added-compactions). Mistakes after a compaction are not priced.`,
    ...(assumed.length > 0
      ? [`These logs do not show it, so a compaction is assumed that ${assumed.join(" and ")}.`]
      : []),
    ...(logs < files.length
      ? [`Only ${logs} of the ${files.length} sessions could be simulated. The warnings say why.`]
      : []),
  ];
}

/** Says so for each agent that is given no setting. */
function withoutSetting({ files }: AuditReport, settings: Advice["settings"]): string[] {
  const formats = distinct(files.filter((file) => file.whatIf).map(({ format }) => format));
  const lacking = formats.filter((format) => !settings.some(({ agent }) => agent === format));
  return lacking.length > 0
    ? [`No setting for this is confirmed for ${distinct(lacking.map((format) => agentOf(format).title)).join(" or ")}.`]
    : [];
}

function triggerNotes(settings: Advice["settings"]): Block[] {
  return distinct(settings.flatMap(({ agent }) => agentOf(agent).triggerNote ?? [])).map(paragraph);
}

export function adviceSection(report: AuditReport, most: number): Section | undefined {
  const { tradeOffs, advice = null } = report;
  if (tradeOffs === undefined) return undefined;
  const title = "What to change (simulated)";
  if (!tradeOffs) return { title, blocks: [paragraph("None of these logs can be simulated. The warnings say why.")] };
  const own = tradeOffs.options.find(({ policy }) => policy === OWN_NAME);
  const rows = shownOptions(tradeOffs, advice, most);
  const answer = advice
    ? [...adviceSentences(advice, tradeOffs), ...withoutSetting(report, advice.settings)]
    : [`Change nothing. ${whyNoChange(tradeOffs)}`];
  const notes = [
    ...(rows.length > 1 ? caveats(report, tradeOffs) : []),
    ...(own ? [`Your sizes ${outcome(own, tradeOffs)}.`] : []),
    ...(own?.triggerTokens ? withoutSetting(report, tradeOffs.ownSettings) : []),
  ];
  return {
    title,
    blocks: [
      ...answer.map(paragraph),
      ...settingBlocks(advice?.settings ?? []),
      ...(advice?.triggerTokens ? triggerNotes(advice.settings) : []),
      ...(rows.length > 1 ? tradeOffTable(rows, advice) : []),
      ...notes.map(note),
      ...settingBlocks(tradeOffs.ownSettings),
      ...(own?.triggerTokens && !advice?.triggerTokens ? triggerNotes(tradeOffs.ownSettings) : []),
    ],
  };
}
