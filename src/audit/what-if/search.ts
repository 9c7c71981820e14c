import { distinct, groupBy } from "../../group.js";
import { sum } from "../../stats/sum.js";
import type { Setting } from "../agents/agent.js";
import type { AgentsInUse } from "../agents/settings.js";
import { lifetimeSeconds } from "../billed-turns.js";
import { loggedProfile } from "../logged-model.js";
import type { FileLosses } from "../losses/losses.js";
import { distinctCompactions, medianWait } from "../losses/pool.js";
import { type Advice, type Candidate, type Confirmation, choose, type TradeOff } from "./advice.js";
import { type PolicyCost, type Prepared, priceLog, shapesOf, sizeAfterCompaction, type WhatIf } from "./costs.js";
import type { FoldShape } from "./fold-shape.js";
import { rereadCharge } from "./forgetting.js";
import { builtInPlans, OWN_NAME, type OwnSizes, type Plan, planOf, RECORDED } from "./plans.js";
import type { Policy } from "./policy.js";
import type { ReplayScript } from "./steps.js";

/** The median in the 20 public Claude Code sessions that docs/losses.md describes. */
const REFERENCE_WAIT_SECONDS = 66;
/** A trigger has to be this many times what a compaction leaves, or the agent does little but compact. */
const LEAST_ROOM = 1.25;
/** A catalogue may give a model a larger window than the user's plan does, so only the logs can vouch for more. */
const SURE_WINDOW = 200_000;
const USABLE_SHARE = 0.83;
/** By default the advice may double the compactions or, if that is more, add one for this many turns. */
const TURNS_PER_ADDED_COMPACTION = 200;

export interface SearchOptions extends OwnSizes {
  /** Prices these in place of the built-in ones. */
  policies?: readonly Policy[] | undefined;
  /** The most compactions that the advice may add, over all the logs. */
  maxAddedCompactions?: number | undefined;
}

/** The trade-off over all the logs. */
export interface TradeOffs {
  evidence: "simulated";
  logs: number;
  /** The audit's bill, from which savings are measured. */
  billUsd: number;
  foldsBefore: number;
  maxAddedCompactions: number;
  /** For one compaction: the logs' median, or the `reference` where they show none. */
  wait: { seconds: number; source: "logged" | "reference" };
  /** The typical first prompt after a compaction. It is `assumed` where the logs hold none. */
  afterCompaction: { tokens: number; source: "logged" | "assumed" };
  /** Cheapest first. */
  options: TradeOff[];
  /** Null if no policy within the limit saved enough on the first half. */
  confirmation: Confirmation | null;
  /** For the trigger that the user gave. There are none for a tail, a summary's size or a trigger that leaves no room. */
  ownSettings: Setting[];
}

/** What the rest of the audit found. */
export interface Findings {
  billUsd: number;
  /** The whole bill of each log that is replayed, and the compactions in those logs. */
  billsUsd: readonly number[];
  compactions: number;
  losses: readonly FileLosses[];
  agents: AgentsInUse;
}

function triggerRange(
  logs: readonly Prepared[],
  shapes: ReadonlyMap<Prepared, FoldShape>,
): { lowest: number; highest: number } {
  const most = (among: readonly Prepared[], figure: (script: ReplayScript) => number): number =>
    among.reduce((high, { script }) => Math.max(high, figure(script)), 0);
  const ceiling = ({ steps, peakTokens }: ReplayScript): number =>
    Math.max(peakTokens, USABLE_SHARE * Math.min(SURE_WINDOW, loggedProfile(steps.at(-1)?.request.model ?? "").window));
  // Compacting later than now can only matter to a log that compacts.
  const useful = most(logs, (script) => (script.shapes.length > 0 ? ceiling(script) : script.peakTokens));
  const eachAgent = Array.from(groupBy(logs, ({ format }) => format).values(), (same) => most(same, ceiling));
  return {
    lowest: Math.max(
      LEAST_ROOM * sizeAfterCompaction(shapes),
      most(logs, ({ agent }) => agent.lowestTrigger ?? 0),
    ),
    highest: Math.min(useful, ...eachAgent),
  };
}

/** A log's cost under a plan. Where its lifetime cannot be set, the rest of the plan still applies. */
function costOf(plan: Plan, builtIn: readonly Plan[], log: Prepared, { policies }: WhatIf): PolicyCost {
  const applies =
    !plan.lifetime || !builtIn.includes(plan) || (log.canSetLifetime && log.otherLifetimes.includes(plan.lifetime));
  const isRest = (other: Plan): boolean =>
    !other.lifetime && other.logged === plan.logged && other.triggerTokens === plan.triggerTokens;
  const { name } = applies ? plan : ([RECORDED, ...builtIn].find(isRest) ?? plan);
  return policies.find(({ policy }) => policy === name) as PolicyCost;
}

/** Prices every log under every plan, and chooses the advice. `logs` must not be empty. */
export function search(
  logs: readonly Prepared[],
  { billUsd, billsUsd, compactions: foldsBefore, losses, agents }: Findings,
  { policies: own, maxAddedCompactions: limit, ...sizes }: SearchOptions,
): { perLog: WhatIf[]; tradeOffs: TradeOffs; advice: Advice | null } {
  const shapes = shapesOf(logs);
  const charge = rereadCharge(losses);
  const range = triggerRange(logs, shapes);
  const builtIn = own ? [] : builtInPlans(range, distinct(logs.flatMap((log) => log.otherLifetimes)));
  const sized = Object.values(sizes).some((size) => size !== undefined);
  const plans = [
    ...builtIn,
    ...(own ?? []).map(planOf),
    ...(sized ? [{ name: OWN_NAME, logged: "refolded" as const, ...sizes }] : []),
  ];
  const perLog = logs.map((log) => {
    const offered = own ? plans : plans.filter(({ lifetime }) => !lifetime || log.otherLifetimes.includes(lifetime));
    return priceLog(log, offered, shapes.get(log) as FoldShape, charge);
  });

  const loggedWait = medianWait(distinctCompactions(losses));
  const wait = {
    seconds: loggedWait ?? REFERENCE_WAIT_SECONDS,
    source: loggedWait === null ? "reference" : "logged",
  } as const;
  const costsOf = (plan: Plan): PolicyCost[] =>
    logs.map((log, index) => costOf(plan, builtIn, log, perLog[index] as WhatIf));
  const compactionsOf = (costs: readonly PolicyCost[]): number => sum(costs.map((cost) => cost.compactions));
  const replayedBefore = compactionsOf(costsOf(RECORDED));
  const settable = (plan: Plan): boolean =>
    !plan.lifetime || !builtIn.includes(plan) || logs.some((log) => log.canSetLifetime);
  const candidates = [RECORDED, ...plans].filter(settable).map((plan): Candidate => {
    const costs = costsOf(plan);
    const { triggerTokens = null, lifetime = null } = plan;
    const savedUsd = sum(costs.map((cost) => cost.savedUsd));
    const added = compactionsOf(costs) - replayedBefore;
    const fitsWindow = costs.every((cost) => cost.fitsWindow);
    const inRange =
      triggerTokens === null ? lifetime !== null : triggerTokens >= range.lowest && triggerTokens <= range.highest;
    const advisable = builtIn.includes(plan) && inRange && fitsWindow;
    const option = {
      policy: plan.name,
      triggerTokens,
      lifetime,
      costUsd: billUsd - savedUsd,
      savedUsd,
      folds: foldsBefore + added,
      extraWaitSeconds: added * wait.seconds,
      fitsWindow,
      advisable,
    };
    return { option, savedUsd: costs.map((cost) => cost.savedUsd) };
  });

  const turns = sum(logs.map(({ script }) => script.steps.length));
  const maxAddedCompactions = limit ?? Math.max(foldsBefore, Math.ceil(turns / TURNS_PER_ADDED_COMPACTION));
  const allowed = candidates.filter(
    ({ option }) => option.advisable && option.folds - foldsBefore <= maxAddedCompactions,
  );
  const { chosen, confirmation } = choose(allowed, billsUsd);
  const formats = distinct(logs.map(({ format }) => format));
  const triggerAlone = sizes.tailTokens === undefined && sizes.summaryTokens === undefined;
  const reachable = (sizes.triggerTokens ?? 0) >= LEAST_ROOM * sizeAfterCompaction(shapes);
  const measured = logs.some(({ script }) => script.shapes.length > 0);
  const tradeOffs: TradeOffs = {
    evidence: "simulated",
    logs: logs.length,
    billUsd,
    foldsBefore,
    maxAddedCompactions,
    wait,
    afterCompaction: { tokens: Math.round(sizeAfterCompaction(shapes)), source: measured ? "logged" : "assumed" },
    options: candidates.map(({ option }) => option).sort((a, b) => a.costUsd - b.costUsd),
    confirmation,
    ownSettings: triggerAlone && reachable ? agents.settingsFor(sizes.triggerTokens ?? null, null, formats) : [],
  };
  if (!chosen) return { perLog, tradeOffs, advice: null };
  const { policy, triggerTokens, lifetime, savedUsd, folds, extraWaitSeconds } = chosen;
  const settings = agents.settingsFor(triggerTokens, lifetime, formats);
  const model = logs.find((log) => log.canSetLifetime && log.otherLifetimes.length > 0)?.script.steps.at(-1)
    ?.request.model;
  const seconds = lifetime && model ? lifetimeSeconds(model, lifetime === "long") : null;
  return {
    perLog,
    tradeOffs,
    advice: {
      policy,
      triggerTokens,
      lifetime,
      lifetimeSeconds: seconds,
      savedUsd,
      folds,
      foldsBefore,
      extraWaitSeconds,
      settings,
    },
  };
}
