import { calcPrice } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { rateAt } from "./catalogue.js";
import type { Prices } from "./prices.js";
import { PROFILES_CHECKED } from "./providers.js";

type Surcharges = Pick<Prices, "tiers" | "searches">;

/** From Anthropic's pricing page, since the catalogue has neither fast mode nor US-only inference. */
const FAST_MODE: readonly [RegExp, number][] = [
  [/opus-4[-.][67]/, 6],
  [/opus-(4[-.]8|5([-.]5)?)(?![-.]\d\b)|(fable|mythos)-5[-.]2/, 2],
];
const US_ONLY = 1.1;
const BATCH = 0.5;
/** The catalogue lags behind OpenAI's newest models, whose pages all give these factors, and lacks Gemini's Flex. */
const BY_FAMILY: readonly [RegExp, Record<string, number>][] = [
  [
    /^gpt-[6-9]/,
    { "service_tier=flex": 0.5, "service_tier=batch": BATCH, "service_tier=priority": 2, "service_tier=fast": 2 },
  ],
  [/^gemini-/, { "service_tier=flex": 0.5 }],
];
/** Anthropic and OpenAI each have one price for all their models, which the catalogue lists for only some. */
const SEARCHES = 10;

/** As factors, they also hold for long prompts, and for days before the catalogue began to list them. */
function catalogued(name: string): Surcharges {
  const found = calcPrice({}, name, { timestamp: new Date(PROFILES_CHECKED) });
  const standard = found && rateAt(found.model_price.input_mtok, "base");
  const tiers: Record<string, number> = {};
  for (const { when, prices } of found?.model.price_variants ?? []) {
    const rate = rateAt(prices.input_mtok, "base");
    if (rate && standard) tiers[`service_tier=${when.service_tier ?? when.processing}`] = rate / standard;
  }
  const searches = found?.model_price.web_searches_kcount;
  return { tiers, searches: typeof searches === "number" ? searches : undefined };
}

const surcharges = new LRUCache<string, Surcharges>({
  max: 1000,
  memoMethod(name) {
    const { tiers: listed, searches } = catalogued(name);
    const tiers = { ...BY_FAMILY.find(([family]) => family.test(name))?.[1], ...listed };
    if (!/claude/i.test(name)) return { tiers, searches: searches ?? (/^gpt-[5-9]/.test(name) ? SEARCHES : undefined) };
    const fast = FAST_MODE.find(([pattern]) => pattern.test(name))?.[1];
    const claude = { "service_tier=batch": BATCH, "inference_geo=us": US_ONLY, ...(fast && { "speed=fast": fast }) };
    return { tiers: { ...tiers, ...claude }, searches: SEARCHES };
  },
});

/** A model's prices with those of its tiers and searches, unless they state their own. */
export function withTiers(name: string, prices: Prices): Prices {
  const known = surcharges.memo(name);
  return { ...prices, tiers: { ...known.tiers, ...prices.tiers }, searches: prices.searches ?? known.searches };
}
