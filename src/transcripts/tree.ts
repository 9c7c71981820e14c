export interface TreeNode<Value> {
  value: Value | undefined;
  /** An id, if the parent had not been read when this node was. */
  parent: TreeNode<Value> | string | null;
  /** The position in the file. */
  index: number;
}

/** The entries of a log that links each line to its parent. */
export class Tree<Value> {
  readonly nodes: TreeNode<Value>[] = [];
  private readonly byId = new Map<string, TreeNode<Value>>();

  get(id: string): TreeNode<Value> | undefined {
    return this.byId.get(id);
  }

  /** Without a `parentId`, the node follows the one before it. With null, it is a root. */
  add(id: string | undefined, parentId: string | null | undefined): TreeNode<Value> {
    const parent = parentId === undefined ? this.nodes.at(-1) : parentId && (this.byId.get(parentId) ?? parentId);
    const node = { value: undefined, parent: parent || null, index: this.nodes.length };
    this.nodes.push(node);
    if (id !== undefined) this.byId.set(id, node);
    return node;
  }

  parentOf({ parent }: TreeNode<Value>): TreeNode<Value> | undefined {
    return typeof parent === "string" ? this.byId.get(parent) : (parent ?? undefined);
  }

  /** The nodes from the root to `leaf`. Where a damaged line broke the chain, the line before it stands in. */
  branch(leaf: TreeNode<Value> | undefined): TreeNode<Value>[] {
    const path: TreeNode<Value>[] = [];
    const seen = new Uint8Array(this.nodes.length);
    let earliest = this.nodes.length;
    for (let node = leaf; node; ) {
      path.push(node);
      seen[node.index] = 1;
      const parent = this.parentOf(node);
      earliest = Math.min(earliest, node.index);
      if (node.parent === null) break;
      node = parent && !seen[parent.index] ? parent : this.nodes[earliest - 1];
    }
    return path.reverse();
  }
}
