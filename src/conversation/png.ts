import { createHash } from "node:crypto";
import { deflateSync, gzipSync } from "node:zlib";

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  // Early versions of Node 20 have no `crc32`, and gzip ends with the same checksum.
  const checksum = gzipSync(body).subarray(-8).readUInt32LE();
  return Buffer.concat([uint32(data.length), body, uint32(checksum)]);
}

/** A valid black-and-white PNG, in base64. Its top rows hold `noiseBytes` of noise, which `seed` decides. */
export function png(width: number, height: number, { noiseBytes = 0, seed = 0 } = {}): string {
  const rowBytes = Math.ceil(width / 8) + 1;
  const rows = Buffer.alloc(rowBytes * height);
  createHash("shake256", { outputLength: noiseBytes + 1 })
    .update(String(seed))
    .digest()
    .copy(rows);
  // Each row opens with the number of its filter, and 0 is none.
  for (let row = 0; row < height; row++) rows[row * rowBytes] = 0;
  const header = Buffer.concat([uint32(width), uint32(height), Buffer.from([1, 0, 0, 0, 0])]);
  const chunks = [chunk("IHDR", header), chunk("IDAT", deflateSync(rows)), chunk("IEND", Buffer.alloc(0))];
  return Buffer.concat([SIGNATURE, ...chunks]).toString("base64");
}
