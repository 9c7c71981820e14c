import TerminalTable from "cli-table3";
import { markdownTable as alignMarkdown } from "markdown-table";

/** Control characters but tab and newline, and the marks that reorder or break lines. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function spellOut(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
}

/** Text that cannot steer a terminal: an escape shows as `\x1b`. Lines are kept. */
export function safeText(text: string): string {
  return text.toWellFormed().replaceAll("\r\n", "\n").replace(UNSAFE, spellOut);
}

/** `safeText` on one line, cut to `limit` characters. */
export function oneLine(text: string, limit: number = Number.POSITIVE_INFINITY): string {
  const line = safeText(text).replace(/\s+/g, " ").trim();
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

/** One line that GitHub shows as it is, in a paragraph or a cell: no markup, link or mention. */
export function markdownText(text: string): string {
  return oneLine(text)
    .replace(
      /[\\`*[\]|~$#]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\.|^[-+](?![\d$])|(?<=^\d+)[.)](?!\d)/gi,
      "\\$&",
    )
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/@(?=\w)/g, "@&#8203;");
}

/** A fenced block that its text cannot close. */
export function markdownCode(text: string, language = "text"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${safeText(text).trimEnd()}\n${fence}`;
}

const UNKNOWN = "unknown";

function grouped(digits: string): string {
  return digits.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** "12,345". No format here depends on the locale. */
export function formatTokens(tokens: number | null): string {
  if (tokens === null) return UNKNOWN;
  const whole = Math.round(tokens);
  return `${whole < 0 ? "-" : ""}${grouped(String(Math.abs(whole)))}`;
}

/** "$12.34", "$0.0123", "$0.000012": a cost that is not zero never shows as zero. */
export function formatUsd(usd: number | null): string {
  if (usd === null) return UNKNOWN;
  const size = Math.abs(usd);
  if (size < 1e-12) return "$0";
  const decimals = size >= 1 ? 2 : Math.max(4, 1 - Math.floor(Math.log10(size)));
  return `${usd < 0 ? "-" : ""}$${grouped(size.toFixed(decimals))}`;
}

/** "4.2 s", "6 min 5 s", "2 h 10 min". */
export function formatSeconds(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** "97.5%", from a share of 1. */
export function formatPercent(share: number | null): string {
  return share === null ? UNKNOWN : `${Number((share * 100).toFixed(1))}%`;
}

/** "1,234", "0.125": a count, or any other number that has no unit. */
export function formatNumber(value: number | null): string {
  return value === null || Math.abs(value) >= 1000 ? formatTokens(value) : String(Number(value.toPrecision(4)));
}

export const UNITS = ["usd", "tokens", "share", "count", "seconds"] as const;
export type Unit = (typeof UNITS)[number];

export const FORMATS: Record<Unit, (value: number | null) => string> = {
  usd: formatUsd,
  tokens: formatTokens,
  share: formatPercent,
  count: formatNumber,
  seconds: formatSeconds,
};

/** "1 trial", "3 trials". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatTokens(count)} ${count === 1 ? one : many}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "a, b, and c". */
export function listed(parts: readonly string[]): string {
  return new Intl.ListFormat("en-US").format(parts);
}

export interface Column {
  title: string;
  /** Left by default. */
  align?: "left" | "right" | undefined;
}

export function left(...titles: string[]): Column[] {
  return titles.map((title) => ({ title }));
}

export function right(...titles: string[]): Column[] {
  return titles.map((title) => ({ title, align: "right" }));
}

/** Titles and cells are raw text: each view escapes them. */
export interface Table {
  columns: readonly Column[];
  rows: readonly (readonly string[])[];
}

const LINES = ["top", "bottom", "left", "right", "mid"].flatMap((side) =>
  ["", "-mid", "-left", "-right"].map((corner) => side + corner),
);
const BORDERLESS = { ...Object.fromEntries(LINES.map((line) => [line, ""])), middle: "  " };

export function terminalTable({ columns, rows }: Table): string {
  const table = new TerminalTable({
    chars: BORDERLESS,
    colAligns: columns.map(({ align = "left" }) => align),
    style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
  });
  for (const row of [columns.map(({ title }) => title), ...rows]) table.push(row.map((cell) => oneLine(cell)));
  const [head = "", ...body] = table.toString().split("\n");
  return [head, "─".repeat(head.length), ...body].map((line) => line.trimEnd()).join("\n");
}

export function markdownTable({ columns, rows }: Table): string {
  const cells = [columns.map(({ title }) => title), ...rows].map((row) => row.map(markdownText));
  return alignMarkdown(cells, { align: columns.map(({ align }) => (align === "right" ? "r" : "")) });
}
