import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { InputError, messageOf } from "../errors.js";

const CHUNK_BYTES = 128 * 1024;

/** A file's bytes, unpacked if its name says that it is compressed. `onBytes` counts the bytes on disk. */
export async function* bytesOf(path: string, onBytes?: (bytes: number) => void): AsyncGenerator<Buffer> {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const packed = /\.gz$/i.test(path);
  let counted = 0;
  try {
    for await (const chunk of packed ? pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : file) {
      yield chunk;
      onBytes?.(file.bytesRead - counted);
      counted = file.bytesRead;
    }
  } catch (error) {
    throw new InputError(packed ? `it cannot be unpacked: ${messageOf(error)}` : messageOf(error));
  }
}
