import { open } from "node:fs/promises";
import { extname } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";
import { InputError, messageOf } from "../errors.js";
import { zstdWindowGuard } from "../wire/zstd-window.js";

const CHUNK_BYTES = 256 * 1024;
/** Four bytes can unpack to 128 KiB, and a piece is unpacked at once. */
const ZSTD_PIECE_BYTES = 2048;

export const PACKED_NAME = /\.(gz|zst)$/i;

/** The packed file is damaged or cut off. What came before that is good. */
export class UnpackError extends InputError {}

type Chunks = AsyncIterable<Buffer>;

/** Reads into two buffers by turns. A stream makes a new one for each chunk, which keeps the collector busy. */
async function* chunksOf(path: string, onBytes?: (bytes: number) => void): Chunks {
  const file = await open(path);
  let [filling, spare] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];
  let next = file.read(filling, 0, CHUNK_BYTES);
  try {
    for (let read = await next; read.bytesRead > 0; read = await next) {
      [filling, spare] = [spare, filling];
      next = file.read(filling, 0, CHUNK_BYTES);
      // A failure is thrown where this read is awaited, and not before.
      next.catch(() => {});
      yield read.buffer.subarray(0, read.bytesRead);
      onBytes?.(read.bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** The unpackers hold on to their input. */
async function* copied(chunks: Chunks): Chunks {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}

async function* unzstd(chunks: Chunks): Chunks {
  const blocks: Buffer[] = [];
  const guard = zstdWindowGuard();
  const decoder = new Decompress((block) => blocks.push(Buffer.from(block)));
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += ZSTD_PIECE_BYTES) {
      const piece = chunk.subarray(start, start + ZSTD_PIECE_BYTES);
      guard(piece);
      decoder.push(piece);
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}

const UNPACKERS: Record<string, (chunks: Chunks) => Chunks> = {
  ".gz": (chunks) => pipeline(chunks, createGunzip({ chunkSize: 128 * 1024 }), () => {}),
  ".zst": unzstd,
};

/**
 * A file's bytes, unpacked if its name says that it is compressed. A chunk is good until the next is asked for.
 * `onBytes` counts the bytes on disk.
 */
export async function* bytesOf(path: string, onBytes?: (bytes: number) => void): Chunks {
  const chunks = chunksOf(path, onBytes);
  const unpack = UNPACKERS[extname(path).toLowerCase()];
  try {
    yield* unpack ? unpack(copied(chunks)) : chunks;
  } catch (error) {
    throw "syscall" in (error as Error) ? error : new UnpackError(messageOf(error));
  }
}
