/** A 53-bit hash that is never 0. Among a million ids, two share one with a chance of 1 in 18,000. */
export function hashOf(id: string): number {
  let low = 0x811c9dc5;
  let high = id.length;
  for (let at = 0; at < id.length; at++) {
    low = Math.imul(low ^ id.charCodeAt(at), 0x01000193);
    high = Math.imul(high + (low ^ (low >>> 15)), 0x5bd1e995);
    high ^= high >>> 13;
  }
  return (low >>> 11) * 2 ** 32 + (high >>> 0) || 1;
}

/** Maps the hashes of ids to positions, in a third of the memory that a `Map` of the ids takes. */
export class IdIndex {
  private hashes = new Float64Array(64);
  private positions = new Int32Array(64);
  private size = 0;

  get(hash: number): number | undefined {
    const slot = this.slotOf(hash);
    return this.hashes[slot] === 0 ? undefined : this.positions[slot];
  }

  set(hash: number, position: number): void {
    if (this.size > this.hashes.length * 0.7) this.grow();
    const slot = this.slotOf(hash);
    if (this.hashes[slot] === 0) this.size++;
    this.hashes[slot] = hash;
    this.positions[slot] = position;
  }

  private slotOf(hash: number): number {
    const mask = this.hashes.length - 1;
    let slot = hash & mask;
    while (this.hashes[slot] !== 0 && this.hashes[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }

  private grow(): void {
    const { hashes, positions } = this;
    this.hashes = new Float64Array(hashes.length * 2);
    this.positions = new Int32Array(hashes.length * 2);
    this.size = 0;
    hashes.forEach((hash, slot) => {
      if (hash !== 0) this.set(hash, positions[slot] as number);
    });
  }
}
