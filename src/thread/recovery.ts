import { sumKnown } from "../models/prices.js";
import type { Answer } from "../probes/outcome.js";
import { sum } from "../stats/sum.js";
import type { ConversationBill } from "./bill.js";
import type { FoldRow } from "./fold-row.js";

/** Adds what the reader spent on fetching after a fold to that fold's cost, whether or not it found the fact. */
export function withRecovery(row: FoldRow, answers: ReadonlyMap<string, Answer> | undefined): FoldRow {
  const fetches = [...(answers?.values() ?? [])].flatMap(({ fetched }) => fetched ?? []);
  if (fetches.length === 0) return row;
  const recovery = {
    costUsd: sumKnown(fetches.map(({ costUsd }) => costUsd)),
    tokens: sum(fetches.map(({ tokens }) => tokens)),
  };
  return { ...row, recovery, costUsd: sumKnown([row.costUsd, recovery.costUsd]) };
}

/** The bill with the recovery after the last fold, so that it does not depend on how often questions are asked. */
export function billWithRecovery(
  bill: ConversationBill,
  { recovery }: Pick<FoldRow, "recovery"> = {},
): ConversationBill {
  if (!recovery) return bill;
  const { costUsd: recoveryUsd, tokens } = recovery;
  return { ...bill, recoveryUsd, totalUsd: sumKnown([bill.totalUsd, recoveryUsd]), tokens: bill.tokens + tokens };
}
