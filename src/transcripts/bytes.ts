import { createReadStream, type ReadStream } from "node:fs";
import { extname } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";
import { InputError, messageOf } from "../errors.js";

const CHUNK_BYTES = 128 * 1024;
/** Four bytes can unpack to 128 KiB, and a piece is unpacked at once. */
const ZSTD_PIECE_BYTES = 2048;

export const PACKED_NAME = /\.(gz|zst)$/i;

/** The packed file is damaged or cut off. What came before that is good. */
export class UnpackError extends InputError {}

async function* unzstd(file: ReadStream): AsyncGenerator<Buffer> {
  const blocks: Buffer[] = [];
  const decoder = new Decompress((block) => blocks.push(Buffer.from(block)));
  for await (const chunk of file as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; start += ZSTD_PIECE_BYTES) {
      decoder.push(chunk.subarray(start, start + ZSTD_PIECE_BYTES));
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}

const UNPACKERS: Record<string, (file: ReadStream) => AsyncIterable<Buffer>> = {
  ".gz": (file) => pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}),
  ".zst": unzstd,
};

/** A file's bytes, unpacked if its name says that it is compressed. `onBytes` counts the bytes on disk. */
export async function* bytesOf(path: string, onBytes?: (bytes: number) => void): AsyncGenerator<Buffer> {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const unpack = UNPACKERS[extname(path).toLowerCase()];
  let counted = 0;
  try {
    for await (const chunk of unpack?.(file) ?? file) {
      yield chunk;
      onBytes?.(file.bytesRead - counted);
      counted = file.bytesRead;
    }
  } catch (error) {
    throw "syscall" in (error as Error) ? error : new UnpackError(messageOf(error));
  }
}
