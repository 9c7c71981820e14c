import fc from "fast-check";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { user } from "./message.js";
import { countMessage, countText } from "./tokens.js";

test("counting line by line gives the tokeniser's own count", () => {
  const piece = fc.constantFrom(
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "\t",
    "//",
    "/",
    "};",
    "word",
    "Name",
    "123",
    "é",
    "漢字",
    "'s",
  );
  const text = fc.array(piece, { maxLength: 40 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, (value) => void expect(countText(value)).toBe(o200k(value))),
    { seed: 1, numRuns: 500 },
  );
});

test.each(["<|endoftext|>", "上下文压缩会丢失事实", "👩‍👩‍👧‍👦", "\ud83d", "a\udc00b"])("counts %j as text", (text) => {
  expect(countText(text)).toBeGreaterThan(0);
});

test.each(["a", " ", "\n", "=", "漢", "😀"])("a megabyte of %j counts as a thousand kilobytes do", (character) => {
  expect(countText(character.repeat(1_000_000))).toBe(countText(character.repeat(1000)) * 1000);
});

test("a message edited in place is counted again", () => {
  const message = user("one");
  const before = countMessage(message);
  message.content = "one two three";
  expect(countMessage(message)).toBe(before + 2);
});
