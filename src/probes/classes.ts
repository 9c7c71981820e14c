import { unknownName } from "../errors.js";

/** A class that does not exist has no probe to lose, so a check on it could never fail. With none known, none is refused. */
export function checkClasses(named: readonly string[] | undefined, known: readonly string[]): void {
  const unknown = named?.find((name) => !known.includes(name));
  if (unknown !== undefined && known.length > 0) throw unknownName("probe class", unknown, known);
}
