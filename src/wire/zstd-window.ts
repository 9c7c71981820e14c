/** The most that `zstd` itself unpacks unless it is told otherwise. */
const LARGEST_WINDOW_MIB = 128;
const MAGIC = 0xfd2fb528;
const SKIPPABLE = 0x184d2a5;
const RUN_BLOCK = 1;

/** A step asks for so many bytes, or with a negative number passes over them. */
type Steps = Generator<number, void, Buffer>;

/** The layout is that of RFC 8878. Anything else is left for the decoder to refuse. */
function* frames(): Steps {
  for (;;) {
    const magic = (yield 4).readUInt32LE();
    if (magic >>> 4 === SKIPPABLE) {
      yield -(yield 4).readUInt32LE();
      continue;
    }
    if (magic !== MAGIC) return;
    const flags = (yield 1).readUInt8();
    const isOneSegment = (flags & 0x20) !== 0;
    const descriptor = isOneSegment ? 0 : (yield 1).readUInt8();
    yield -([0, 1, 2, 4][flags & 3] as number);
    const size = (yield flags >> 6 ? 1 << (flags >> 6) : Number(isOneSegment)).reduceRight(
      (sum, byte) => sum * 256 + byte,
      0,
    );
    const window = isOneSegment ? size : 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
    if (window > LARGEST_WINDOW_MIB * 2 ** 20) {
      throw new Error(
        `its window is over the limit of ${LARGEST_WINDOW_MIB} MiB. Unpack it with \`zstd -d --long=31\``,
      );
    }
    for (let isLast = false; !isLast; ) {
      const header = (yield 3).readUIntLE(0, 3);
      isLast = (header & 1) === 1;
      yield ((header >> 1) & 3) === RUN_BLOCK ? -1 : -(header >> 3);
    }
    if (flags & 4) yield -4;
  }
}

/**
 * Takes a zstd stream piece by piece, and throws at a frame whose window is over the limit. The decoder has no such
 * limit, and takes all the memory that a header asks for.
 */
export function zstdWindowGuard(): (piece: Buffer) => void {
  const steps = frames();
  let step = steps.next();
  let held = Buffer.alloc(0);
  let passed = 0;
  return (piece) => {
    held = step.done ? held : Buffer.concat([held, piece]);
    while (!step.done) {
      const wanted = Math.abs(step.value) - passed;
      if (held.length < wanted) break;
      step = steps.next(held.subarray(0, wanted));
      [held, passed] = [held.subarray(wanted), 0];
    }
    if (!step.done && step.value < 0) [held, passed] = [Buffer.alloc(0), passed + held.length];
  };
}
