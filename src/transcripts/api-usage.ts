import { type ApiUsage, readPass, reportedCost } from "../models/api-usage.js";
import { promptTokens } from "../models/usage.js";
import type { Request } from "./log.js";

export function toRequest(
  logged: ApiUsage | null | undefined,
  model: string,
  at: number | undefined,
): Request | undefined {
  if (!logged) return undefined;
  const { usage, longWrite, cacheReported } = readPass(logged);
  if (promptTokens(usage) + usage.output === 0) return undefined;
  return { model, at, usage, longWrite, cacheUnreported: !cacheReported, cost: reportedCost(logged) };
}
