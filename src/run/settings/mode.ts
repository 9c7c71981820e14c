import { resolve } from "node:path";
import { flag, type Variables } from "./variables.js";

export interface Mode {
  /** Real calls are made. A dry run is never live. */
  live: boolean;
  dryRun: boolean;
  record: boolean;
  resume: boolean;
  /** A recording keeps none of the old one's trials. */
  fresh: boolean;
  /** The step summary may hold text from a user's logs. */
  quoteLogs: boolean;
  /** Whether the terminal gets every table. Unset, it does when one eval runs alone. */
  tables: boolean | undefined;
  reportDir: string;
  stateDir: string;
}

/**
 * Read without validation, because the plugin also loads for a project's other tests, which a bad setting must not
 * stop. The evals validate the same variables before any of them runs.
 */
export function modeOf(variables: Variables, root: string): Mode {
  const isOn = (name: string): boolean => flag.safeParse(variables[name]).data ?? false;
  const dryRun = isOn("DRY_RUN");
  const live = isOn("LIVE") && !dryRun;
  return {
    live,
    dryRun,
    record: live && isOn("RECORD"),
    resume: live && isOn("RESUME"),
    fresh: isOn("FRESH"),
    quoteLogs: isOn("QUOTE_LOGS"),
    tables: flag.safeParse(variables.TABLES).data,
    reportDir: resolve(root, variables.REPORT_DIR ?? "reports"),
    stateDir: resolve(root, variables.STATE_DIR ?? ".foldcheck"),
  };
}
