import { expect, test } from "vitest";
import { requestText } from "./content-encoding.js";

test("a request whose zstd frame asks for a huge window is refused before it is unpacked", () => {
  const frame = (window) => Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, window, 0x11, 0, 0, ...Buffer.from("{}")]);
  const textOf = (window) => requestText(frame(window), new Headers({ "content-encoding": "zstd" }));
  expect(textOf(0)).toBe("{}");
  expect(textOf(18 << 3)).toMatchObject({ message: expect.stringContaining("not valid zstd") });
});
