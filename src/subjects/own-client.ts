import { type Compactor, type CompactorInput, named } from "../compaction/compactor.js";
import { type Gateway, withGateway } from "./gateway.js";

/** A compactor that calls its summariser with a client of its own, built on each call from `gateway`. */
export function withOwnClient(compact: (input: CompactorInput, gateway: Gateway) => ReturnType<Compactor>): Compactor {
  return named(compact.name, (input) => withGateway(input, (gateway) => compact(input, gateway)));
}
