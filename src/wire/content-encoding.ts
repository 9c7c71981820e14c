import { brotliDecompressSync, gunzipSync, inflateSync } from "node:zlib";
import { Decompress } from "fzstd";
import { InputError } from "../errors.js";
import { MAX_REQUEST_MIB } from "./loopback.js";
import { zstdWindowGuard } from "./zstd-window.js";

const LIMIT = { maxOutputLength: MAX_REQUEST_MIB * 2 ** 20 };

/** Node 20 has no zstd. This decoder hands over a block at a time, so a body past the limit is never held whole. */
function unzstd(bytes: Buffer, { maxOutputLength }: typeof LIMIT): Buffer {
  zstdWindowGuard()(bytes);
  const blocks: Buffer[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    if (size > maxOutputLength) throw new RangeError("Too large");
    blocks.push(Buffer.from(block));
  }).push(bytes, true);
  return Buffer.concat(blocks);
}

const UNPACKERS = new Map<string, (bytes: Buffer, limit: typeof LIMIT) => Buffer>([
  ["identity", (bytes) => bytes],
  ["gzip", gunzipSync],
  ["deflate", inflateSync],
  ["br", brotliDecompressSync],
  ["zstd", unzstd],
]);

/** The text of a request's body, unpacked as its `content-encoding` says, or the reason why it cannot be. */
export function requestText(bytes: Buffer, headers: Headers): string | InputError {
  const encoding = headers.get("content-encoding")?.toLowerCase() || "identity";
  const unpack = UNPACKERS.get(encoding);
  if (!unpack)
    return new InputError(`The request's content-encoding is not one of ${[...UNPACKERS.keys()].join(", ")}.`);
  try {
    return new TextDecoder().decode(unpack(bytes, LIMIT));
  } catch {
    return new InputError(`The request body is not valid ${encoding}, or unpacks to more than ${MAX_REQUEST_MIB} MiB.`);
  }
}
