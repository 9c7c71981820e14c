import type { Fixture } from "./fixture.js";
import { uniqueLabels } from "./labels.js";
import { nockRoute } from "./offline.js";
import { Player } from "./player.js";
import type { Trials } from "./trials.js";

const REPLAY_CONCURRENCY = 4;

/** Answers from a fixture, inside `offline`. A miss never goes live: its error ends with `rerecord`. */
export function replaySource(fixture: Fixture, path: string, rerecord: string): Trials & { unusedCalls(): number } {
  const { model: id, profiles, generator, defaults, trials } = fixture;
  const unique = uniqueLabels();
  const players = new Map<string, Player>();
  return {
    generator,
    defaults,
    beforeWorkspaces: fixture.measurement < 2,
    concurrency: REPLAY_CONCURRENCY,
    async run(label, body, { summaryModel = id, masks } = {}) {
      const name = unique(label);
      const describeMiss = (what: string): string =>
        `In ${name}, the fixture ${path} has no recording of ${what}\n${rerecord}`;
      const player = new Player(trials[name] ?? { values: {}, exchanges: [] }, describeMiss, masks);
      players.set(name, player);
      return body(player.trial({ id, summaryId: summaryModel, profiles, evidence: "recorded", route: nockRoute }));
    },
    fault: () => [...players.values()].find((player) => player.miss)?.miss,
    unusedCalls: () =>
      Object.entries(trials).reduce(
        (sum, [name, { exchanges }]) => sum + (players.get(name)?.unused ?? exchanges).length,
        0,
      ),
  };
}
