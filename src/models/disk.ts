import { randomBytes } from "node:crypto";
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.js";
import { ModelError } from "./model-error.js";

const HELD_BYTES = 8 * 2 ** 20;
const FULL = ["ENOSPC", "EDQUOT", "EFBIG"];

export function diskError(folder: string, cause: unknown): ModelError {
  const full = FULL.includes(String((cause as NodeJS.ErrnoException).code));
  const [what, cure] = full
    ? [`The disk that holds ${folder} is full`, "Free some space"]
    : [`Cannot write in ${folder}`, "Mend that or set STATE_DIR"];
  return new ModelError(
    "disk",
    `${what} (${messageOf(cause)}), so no more calls are sent. ${cure}, and run again with RESUME=1.`,
  );
}

/** Disk space that a run holds back, so that what was paid for can still be saved once the disk is full. */
export interface Headroom {
  /** Why no more calls may be sent. */
  readonly failure: ModelError | undefined;
  /** After a failed write: frees the space, for one more try. */
  giveUp(cause: unknown): ModelError;
}

export function holdHeadroom(folder: string): Headroom {
  const path = join(folder, `headroom-${process.pid}`);
  let file: number | undefined;
  let failure: ModelError | undefined;
  function giveUp(cause: unknown): ModelError {
    if (file !== undefined) closeSync(file);
    file = undefined;
    failure ??= diskError(folder, cause);
    return failure;
  }
  try {
    file = openSync(path, "w");
    // Without a name, the file lasts as long as this process and no longer.
    rmSync(path);
    // Random, since a file system may compress.
    writeFileSync(file, randomBytes(HELD_BYTES));
  } catch (error) {
    giveUp(error);
  }
  return {
    get failure() {
      return failure;
    },
    giveUp,
  };
}
