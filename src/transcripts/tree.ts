import { hashOf, IdIndex } from "./id-index.js";

const ROOT = -1;

/**
 * The entries of a log that links each line to its parent. A node is its position in the file: with an object for
 * each, the largest logs would take much more memory.
 */
export class Tree<Value> {
  readonly values: (Value | undefined)[] = [];
  /** Those that are not simply the node before. An id stands for a parent that had not been read when its child was. */
  private readonly parents = new Map<number, number | string>();
  private readonly byId = new IdIndex();

  find(id: string): number | undefined {
    return this.byId.get(hashOf(id));
  }

  /** The parent is an id or a node. Without one, the node follows the one before it. With null, it is a root. */
  add(id: string | undefined, parent: string | number | null | undefined): number {
    const node = this.values.push(undefined) - 1;
    const above = typeof parent === "string" ? (this.find(parent) ?? parent) : parent === null ? ROOT : parent;
    if (above !== undefined && above !== node - 1) this.parents.set(node, above);
    if (id !== undefined) this.byId.set(hashOf(id), node);
    return node;
  }

  /** Nothing if the parent is not in the file, and a negative number for a root. */
  parentOf(node: number): number | undefined {
    const parent = this.parents.get(node) ?? node - 1;
    return typeof parent === "string" ? this.find(parent) : parent;
  }

  /** The nodes from the root to `leaf`. Where a damaged line broke the chain, the line before it stands in. */
  branch(leaf: number): Int32Array {
    const path = new Int32Array(this.values.length);
    const seen = new Uint8Array(this.values.length);
    let start = path.length;
    let earliest = leaf;
    for (let node = leaf; node >= 0; ) {
      path[--start] = node;
      seen[node] = 1;
      earliest = Math.min(earliest, node);
      const parent = this.parentOf(node);
      node = parent === undefined || seen[parent] ? earliest - 1 : parent;
    }
    return path.subarray(start);
  }
}
