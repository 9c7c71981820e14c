import { countText } from "../conversation/tokens.js";

export type Language = "english" | "chinese" | "emoji";

// One token each, and of such lengths that a line has a little over four characters a token. A compactor that
// estimates by characters or by words then agrees with the tokeniser.
const WORDS = `the parser reads each order from its queue and checks that total before saving new rows while every
  worker sends one small batch to billing after tests pass`.split(/\s+/);
// About 1.4 characters a token, and four bytes.
const CLAUSES = `解析器从队列中逐条读取订单 入账之前先核对金额与税率 测试通过以后才可以发送 每个进程只处理一小批账单
  遇到异常就记下缘由 管理员每天都会复核结果 这个服务不会自动重新开始`.split(/\s+/);
const EMOJI = [..."😀😂😊👍🔥🙏😍😉"];

function cycle(items: readonly string[], count: number, from: number): string[] {
  return Array.from({ length: count }, (_, index) => items[(from + index) % items.length] as string);
}

export function words(count: number, from = 0): string {
  return cycle(WORDS, count, from).join(" ");
}

const LINES: Record<Language, string[]> = {
  english: WORDS.map((_, from) => words(16, from * 7)),
  chinese: CLAUSES.map((_, from) => `${cycle(CLAUSES, 11, from).join("，")}。`),
  emoji: EMOJI.map((_, from) => cycle(EMOJI, 48, from).join("")),
};

/** One of a few lines of filler, with its size. */
export function proseLine(language: Language, number: number): { text: string; tokens: number } {
  const text = LINES[language][number % LINES[language].length] ?? "";
  return { text, tokens: countText(` ${text}`) };
}
