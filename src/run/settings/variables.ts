import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import ms, { type StringValue } from "ms";
import { z } from "zod";
import { InputError } from "../../errors.js";

export type Variables = Readonly<Record<string, string>>;

/** A forgotten line in a file must never spend money or overwrite a fixture. */
const NEVER_FROM_FILE = ["LIVE", "RECORD"];

function envFileText(root: string): string {
  const path = join(root, ".env");
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

/** Lines in UTF-16 would be skipped, a lower budget included. */
export function checkEnvFile(root: string): void {
  if (!envFileText(root).includes("\0")) return;
  throw new InputError(
    `${join(root, ".env")} is in UTF-16, whole or in part, as Windows PowerShell writes with > and >>. Save it as UTF-8.`,
  );
}

/** The environment over `.env`. An empty value counts as unset. */
export function readVariables(root: string, environment: NodeJS.ProcessEnv = process.env): Variables {
  const file = parse(envFileText(root));
  const allowed = Object.entries(file).filter(([name]) => !NEVER_FROM_FILE.includes(name));
  const entries = [...allowed, ...Object.entries(environment)].map(([name, value = ""]) => [name, value.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

/** Parses variables by a schema with a field for each. An error names the variable, its value and what it takes. */
export function parseVariables<Schema extends z.ZodObject>(schema: Schema, variables: Variables): z.output<Schema> {
  const parsed = schema.safeParse(variables);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(
    ({ path: [name = ""], message }) => `${String(name)}=${variables[String(name)]} is not valid: ${message}.`,
  );
  throw new InputError([...new Set(problems)].join("\n"));
}

export function oneOf<const Names extends readonly [string, ...string[]]>(
  names: Names,
): z.ZodEnum<{ [Name in Names[number]]: Name }> {
  return z.enum(names, `use one of ${names.join(", ")}`);
}

export function listOf<Item extends z.ZodType<unknown, string>>(item: Item): z.ZodType<z.output<Item>[], string> {
  const split = z.string().transform((text) => [
    ...new Set(
      text
        .split(",")
        .map((entry) => entry.trim())
        .filter(Boolean),
    ),
  ]);
  return split.pipe(z.array(item).min(1, "give a comma-separated list") as never);
}

function number(pattern: RegExp, advice: string): z.ZodType<number, string> {
  return z.string().regex(pattern, advice).transform(Number);
}

export const wholeNumber = number(/^\d{1,15}$/, "use a whole number, such as 7");
export const count = number(/^0*[1-9]\d{0,9}$/, "use a whole number of 1 or more, such as 4");
export const amount = number(/^(\d+\.?\d*|\.\d+)$/, "use a number of 0 or more, such as 2.5");
export const share = number(/^(0?\.\d+|0|1(\.0*)?)$/, "use a number from 0 to 1, such as 0.9");
export const flag = z.stringbool({ error: "use 1 or 0" });
/** In milliseconds. A bare number other than 0 is refused, since it could mean any unit. */
export const duration = z
  .string()
  .refine(
    (text) => text === "0" || (/[a-z]$/i.test(text) && text.length < 100 && ms(text as StringValue) >= 0),
    "use a duration with its unit, such as 90s, 6m or 2h",
  )
  .transform((text) => ms(text as StringValue));
