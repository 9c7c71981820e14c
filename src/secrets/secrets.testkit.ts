/** Made-up secrets. Those of a known format are put together here, so that no scanner takes this file for a leak. */
export const SECRETS = {
  github: ["ghp", "Zq81LmT4vXc9Rk2Wb7Ny5Hd3Jf6Gs0PaUeKo"].join("_"),
  aws: "q7RtZk2LmVx9/Hn4Wc8YbPd3Fs6+Jg1UeTa5KoXi",
  password: "tr0ub4dor_Horse",
  inUrl: "s3cretPw_9914x",
  slack: ["xoxb", "4815162342", "Vb7Nq2Lx9Kd4Ws8Ty3Hm6Zr1"].join("-"),
};

export const ENV_FILE = [
  `GITHUB_TOKEN=${SECRETS.github}`,
  `AWS_SECRET_ACCESS_KEY=${SECRETS.aws}`,
  `ADMIN_PASSWORD="${SECRETS.password}"`,
  `DATABASE_URL=postgres://app:${SECRETS.inUrl}@db.internal:5432/app`,
  `NOTIFY=${SECRETS.slack}`,
  "RELEASE_BRANCH=release_train_41",
].join("\n");

/** Every run of eight characters of a secret that `output` holds. */
export function leaksIn(output: string): string[] {
  const runs = Object.values(SECRETS).flatMap((secret) =>
    Array.from({ length: secret.length - 7 }, (_, start) => secret.slice(start, start + 8)),
  );
  return runs.filter((run) => output.includes(run));
}

/** A Claude Code log in which the agent reads `.env`, works on, and uses the values from turn `usedFrom`. */
export function logWithSecrets({ usedFrom = 14, compacted = false } = {}): string {
  const lines: object[] = [];
  const add = (entry: object) =>
    lines.push({
      uuid: `u${lines.length}`,
      parentUuid: lines.length > 0 ? `u${lines.length - 1}` : null,
      sessionId: "s",
      timestamp: new Date(Date.UTC(2026, 0, 1, 0, lines.length)).toISOString(),
      ...entry,
    });
  const say = (content: unknown, more = {}) => add({ type: "user", message: { role: "user", content }, ...more });
  const call = (command: string, result: string) => {
    const id = `call_${lines.length}`;
    const content = [{ type: "tool_use", id, name: "Bash", input: { command } }];
    const usage = { input_tokens: 300 * lines.length, output_tokens: 40 };
    add({ type: "assistant", message: { id, role: "assistant", model: "claude-sonnet-4-5", content, usage } });
    say([{ type: "tool_result", tool_use_id: id, content: result }]);
  };
  say("Deploy the billing service.");
  call("cat .env", ENV_FILE);
  for (let turn = 1; turn < usedFrom; turn++)
    call(`cat part${turn}`, `Part ${turn} of our PRIVATE notes goes on at some length.\n`.repeat(25));
  if (compacted) {
    add({ type: "system", subtype: "compact_boundary", parentUuid: null, logicalParentUuid: `u${lines.length - 1}` });
    say("The user wants the billing service deployed.", { isCompactSummary: true });
  }
  call(`deploy release_train_41 ${Object.values(SECRETS).join(" ")}`, "Done.");
  for (let turn = 0; turn < 30; turn++) call("date", "Noon.");
  return lines.map((line) => JSON.stringify(line)).join("\n");
}
