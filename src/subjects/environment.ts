import { isSecretVariable } from "../secrets/find.js";
import { rememberSecretsIn } from "../secrets/mask.js";
import type { Gateway } from "./gateway.js";

export interface EnvironmentOptions {
  /** Variables that the command gets although they look like secrets, by name. */
  passEnv?: readonly string[];
}

/** Whatever could lead an SDK to a real provider, which would be neither metered nor recorded. */
const PROVIDER_VARIABLE =
  /^(AZURE_)?(OPENAI|ANTHROPIC|DEEPSEEK|OPENROUTER|GEMINI)_|_(API_KEY|HEADERS|O?AUTH_TOKEN)$|^AWS_BEARER_TOKEN_BEDROCK$/i;
const NAMES_SHOWN = 5;

function withheldNames(): string[] {
  return Object.entries(process.env).flatMap(([name, value = ""]) =>
    PROVIDER_VARIABLE.test(name) || isSecretVariable(name, value) ? name : [],
  );
}

/** What a command or an agent starts with: this process's variables less the secrets, and the way to the gateway. */
export function commandEnvironment({ openaiBaseUrl, anthropicBaseUrl, apiKey, model }: Gateway): NodeJS.ProcessEnv {
  const withheld = withheldNames();
  const unproxied = [process.env.no_proxy ?? process.env.NO_PROXY ?? [], "127.0.0.1"].flat().join(",");
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !withheld.includes(name))),
    OPENAI_BASE_URL: openaiBaseUrl,
    OPENAI_API_KEY: apiKey,
    ANTHROPIC_BASE_URL: anthropicBaseUrl,
    ANTHROPIC_API_KEY: apiKey,
    FOLDCHECK_MODEL: model,
    NO_PROXY: unproxied,
    no_proxy: unproxied,
  };
}

/** `environment` with the variables that the user asked for. None replaces one that foldcheck has set. */
export function withPassed(environment: NodeJS.ProcessEnv, passEnv: readonly string[] = []): NodeJS.ProcessEnv {
  const passed = Object.entries(process.env).filter(([name]) => passEnv.includes(name));
  // The command may print one, and its output goes into the report.
  for (const [name, value] of passed) rememberSecretsIn(`${name}="${value}"`);
  return { ...Object.fromEntries(passed), ...environment };
}

/** A command's failure, with the option that mends it if a withheld variable may be the cause. */
export function withWithheldHint(failure: string, output: string, passEnv: readonly string[] = []): string {
  // The gateway's variables take the place of OpenAI's and Anthropic's.
  const withheld = withheldNames().filter((name) => !passEnv.includes(name) && !/^(OPENAI|ANTHROPIC)_/.test(name));
  const named = withheld.filter((name) => output.includes(name));
  const suspects = (named.length > 0 ? named : withheld).sort();
  if (suspects.length === 0) return failure;
  const more = suspects.length > NAMES_SHOWN ? ` and ${suspects.length - NAMES_SHOWN} more` : "";
  const names = `${suspects.slice(0, NAMES_SHOWN).join(", ")}${more}`;
  return `${failure}\nIt did not get ${names}, which may hold secrets. If it needs such a variable, name it in the option passEnv, or with --pass-env.`;
}
