const LONGEST_SCRIPT = 4000;
const EVERYTHING = ".";

/** A git command that settles what becomes of uncommitted edits. No `paths` means all of them. */
interface GitEffect {
  effect: "commits" | "discards" | "stashes" | "unstashes" | "drops-stash";
  paths: string[] | undefined;
}

function effectOf(command: string, words: readonly string[]): GitEffect | undefined {
  const has = (...flags: string[]): boolean => flags.some((flag) => words.includes(flag));
  const operands = words.filter((word) => !word.startsWith("-") && !/^\d?>/.test(word));
  const discards = (paths: readonly string[]): GitEffect | undefined =>
    paths.length === 0 ? undefined : { effect: "discards", paths: paths.includes(EVERYTHING) ? undefined : [...paths] };
  switch (command) {
    case "commit":
      return { effect: "commits", paths: undefined };
    case "stash":
      if (has("list", "show")) return undefined;
      if (has("drop", "clear")) return { effect: "drops-stash", paths: undefined };
      return { effect: has("pop", "apply") ? "unstashes" : "stashes", paths: undefined };
    case "reset":
      return has("--hard") ? discards([EVERYTHING]) : undefined;
    case "restore":
      return has("--staged", "-S") && !has("--worktree", "-W") ? undefined : discards(operands);
    case "checkout":
      // Picking a side of a conflict is part of a merge. A branch's name matches no edited file, so it does no harm.
      if (has("--ours", "--theirs", "-b", "-B")) return undefined;
      if (has("--")) return discards(words.slice(words.indexOf("--") + 1));
      return discards(has("-f", "--force") ? [EVERYTHING] : operands.filter((word) => word.includes(".")));
    default:
      return undefined;
  }
}

/** What each git command of a shell script does to uncommitted edits, in order. */
function gitEffects(script: string): GitEffect[] {
  if (!script.includes("git")) return [];
  // The rest is a here-document, such as a commit message, which may quote any command.
  const [commands = ""] = script.slice(0, LONGEST_SCRIPT).replaceAll("\\\n", " ").split("<<", 1);
  return commands
    .replace(/"[^"]*"|'[^']*'/g, (quoted) => quoted.slice(1, -1).replace(/[\s;&|]/g, "_"))
    .split(/[;&|\n]+/)
    .flatMap((part) => {
      const [program, ...rest] = part.trim().split(/\s+/);
      while (rest[0] === "-C" || rest[0] === "-c") rest.splice(0, 2);
      const [command = "", ...words] = rest;
      return (program === "git" && effectOf(command, words)) || [];
    });
}

/** Whether a path given to git, which is relative to some folder, names this file or a folder above it. */
function covers(path: string, file: string): boolean {
  const bare = path.replace(/^(?:\.{1,2}\/)+|^\/|\/$/g, "");
  return `/${file.replaceAll("\\", "/").replace(/\s/g, "_")}/`.includes(`/${bare}/`);
}

/** Follows which edits git has not been given yet. */
export class WorkingTree<Edit extends { file: string }> {
  #uncommitted: Edit[] = [];
  #stashed: Edit[] = [];

  edit(edit: Edit): void {
    this.#uncommitted.push(edit);
  }

  /** Returns the edits that a shell script discards. A commit is taken to hold every edit, which errs towards none. */
  run(script: string, failed: boolean): Edit[] {
    let discarded: Edit[] = [];
    for (const { effect, paths } of gitEffects(script)) {
      if (effect === "discards") {
        const isNamed = ({ file }: Edit): boolean => paths?.some((path) => covers(path, file)) ?? true;
        discarded = discarded.concat(this.#uncommitted.filter(isNamed));
        this.#uncommitted = this.#uncommitted.filter((edit) => !isNamed(edit));
      } else if (effect === "unstashes") {
        this.#uncommitted = [...new Set([...this.#stashed, ...this.#uncommitted])];
        // After a conflict the stash is the only whole copy.
        if (!failed) this.#stashed = [];
      } else if (effect === "drops-stash") {
        discarded = discarded.concat(this.#stashed);
        this.#stashed = [];
      } else {
        this.#stashed = effect === "stashes" ? this.#uncommitted : [];
        this.#uncommitted = [];
      }
    }
    return discarded;
  }
}
