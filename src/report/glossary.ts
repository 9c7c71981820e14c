/** The words that the pages explain where they stand. A test holds them to docs/glossary.md. */
export const GLOSSARY = {
  arm: "One way of running the same conversation. The full arm hands the compactor the whole transcript at each fold, and the incremental arm only the previous context.",
  "cache miss": "A turn that paid again for tokens that an earlier turn had put in the provider's prompt cache.",
  compaction: "Making a conversation smaller, by summarising or pruning it. The code and the JSON call it a fold.",
  compactor: "A function from a context to a smaller one. Pruning is one too.",
  context: "What the model is sent now: the last fold's result and the messages after it.",
  control:
    "The same measurement with nothing compacted. A fact that the control misses, with the whole history in view, is not counted against the compactor.",
  evidence:
    "Where a figure came from: a live call, a recorded one, the simulator, or what an agent's own log shows. The simulator knows prices and cache rules, and scores no facts.",
  fold: "One run of a compactor. It has failed if it did not leave a valid context under its target.",
  generation: "The stretch of conversation that is added before each fold.",
  probe: "A fact in a conversation, and the question that only it answers.",
  reader: "The model that answers the probes from the compacted context.",
  rewrite: "The tokens that the turn after a fold must write to the cache again.",
  tail: "The latest messages, which a compactor keeps word for word. Facts there are counted apart, since no summary had to carry them.",
  trial:
    "One seeded conversation. Intervals and tests count trials, because one summary decides all of a trial's probes.",
} as const;
