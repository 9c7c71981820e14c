import { catalogueEntry } from "./catalogue.js";
import type { Prices } from "./prices.js";

const BEDROCK_ID = /(?:^|\/)((?:([a-z-]+)\.)?(?:anthropic|openai|amazon|meta|mistral|deepseek|qwen)\.([a-z][^/]*))$/;
/** What Bedrock adds to the maker's price, unless the id starts with `global.`. */
const REGIONAL = 1.1;

/** Whether a model is named as Amazon Bedrock names it: `us.anthropic.claude-sonnet-5-5`, alone or ending an ARN. */
export function isBedrockId(name: string): boolean {
  return BEDROCK_ID.test(name);
}

function scaled<Rates extends object>(rates: Rates, factor: number): Rates {
  const entries = Object.entries(rates).map(([field, rate]) => {
    if (field === "above") return [field, scaled(rate, factor)];
    return [field, typeof rate === "number" && field !== "tokens" ? rate * factor : rate];
  });
  return Object.fromEntries(entries);
}

/** The prices of a Bedrock id. For a model that is newer than the catalogue, they follow from its maker's. */
export function bedrockPrices(
  name: string,
  at: Date,
  makers: (name: string) => Prices | undefined,
): Prices | undefined {
  const [, id, region, model = ""] = BEDROCK_ID.exec(name) ?? [];
  if (!id) return undefined;
  const catalogued = catalogueEntry(id, { providerId: "aws", timestamp: at })?.prices;
  const listed = makers(model.replace(/-v\d+(:\d+)?$/, ""));
  return catalogued ?? (listed && scaled(listed, region === "global" ? 1 : REGIONAL));
}
