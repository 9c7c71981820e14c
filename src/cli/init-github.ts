import { readFileSync } from "node:fs";

/** The package ships the workflows that its own repository runs. */
const WORKFLOWS = ["pull-request", "record", "live"];

export const GITHUB_NEXT = `
Each pull request now gets a comment that compares it with its base. That needs no key.
To record or run live on GitHub, add each provider's key as a secret, such as ANTHROPIC_API_KEY.
The workflows install with \`npm ci\`, so commit package-lock.json, or change those steps.`;

/** Each workflow's path and text. `config` is a configuration file that Vitest would not find by itself. */
export function workflowFiles(config: string | undefined): [path: string, text: string][] {
  return WORKFLOWS.map((name) => {
    const text = readFileSync(new URL(`../../.github/workflows/${name}.yml`, import.meta.url), "utf8");
    return [
      `.github/workflows/foldcheck-${name}.yml`,
      config ? text.replaceAll("npx vitest run", `$& --config ${config}`) : text,
    ];
  });
}
