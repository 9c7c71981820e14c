import { z } from "zod";
import { probeOutcomeSchema } from "../probes/outcome.js";
import { countSchema, rateSchema } from "../stats/rate.js";
import { formatNumber, UNITS } from "../text/format.js";
import { conversationBillSchema } from "../thread/bill.js";
import { foldRowSchema } from "../thread/fold-row.js";

/** 0/0 is a common way to get a share of nothing, and JSON has no NaN. */
const amountSchema = z.union([z.number(), z.null(), z.nan().transform(() => null)], "must be a finite number or null");

function listOf<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).readonly();
}

/** The probes behind a cell, which the page opens. */
const drillSchema = z.object({
  title: z.string(),
  /** An arm of `survival`, and positions in its `outcomes`. */
  arm: z.string(),
  outcomes: listOf(z.number()),
});

const cellSchema = z.union(
  [
    z.string(),
    amountSchema.transform(formatNumber),
    z.boolean().transform((value) => (value ? "yes" : "no")),
    z.object({ text: z.string(), drill: drillSchema }),
  ],
  "must be text, a finite number, true, false or null",
);
export type ResultCell = z.input<typeof cellSchema>;

const columnSchema = z.object({ title: z.string(), align: z.enum(["left", "right"]).optional() });

const tableSchema = z
  .object({
    title: z.string(),
    columns: listOf(z.union([z.string(), columnSchema])),
    rows: listOf(listOf(cellSchema)),
    /** Sentences about this result, listed under the table. */
    remarks: listOf(z.string()).optional(),
    /** How to read the table. It is printed once, however many results have it. */
    legend: z.string().optional(),
    /**
     * `shared`, the default, joins the tables that have one title and the same columns. `own` keeps each result's
     * apart. `appendix` does too, and leaves it out of the terminal.
     */
    layout: z.enum(["shared", "own", "appendix"]).optional(),
  })
  .refine(({ columns, rows }) => rows.every((row) => row.length === columns.length), {
    path: ["rows"],
    message: "each row must have one cell for each column",
  });
/** A table of one result. The report adds the compactor, the model and the evidence. */
export type ResultTable = z.input<typeof tableSchema>;
export type PresentedTable = z.output<typeof tableSchema>;

const figureSchema = z.object({
  /** The same in every run with the same settings. */
  name: z.string(),
  /** What tables call it. Default its name. */
  label: z.string().optional(),
  /** A share runs from 0 to 1. */
  unit: z.enum(UNITS),
  value: amountSchema,
  /** The count and interval behind a share. */
  rate: rateSchema.optional(),
  /** It is a whole conversation's bill. Where there is one, a limit on cost holds it and not its parts. */
  bill: z.boolean().optional(),
});
/** A headline figure of a result, which `compare` sets beside the old one. */
export type Figure = z.infer<typeof figureSchema>;

const summarySchema = z.object({ label: z.string(), text: z.string() });
/** A text that a compactor wrote. The label names the same fold in every run with the same settings. */
export type Summary = z.infer<typeof summarySchema>;

const scoredArmSchema = z.object({
  arm: z.string(),
  trials: listOf(
    z.object({
      trial: z.number(),
      /** What messages call it, in place of its number. */
      name: z.string().optional(),
      folds: listOf(foldRowSchema),
      bill: conversationBillSchema.optional(),
    }),
  ),
  outcomes: listOf(probeOutcomeSchema),
});
/** One way of folding, with the probes asked after it. Its `trial` is the unit of the statistics. */
export type ScoredArm = z.infer<typeof scoredArmSchema>;

const survivalSchema = z.object({
  arms: listOf(scoredArmSchema),
  /** A hash of what was folded and asked. Two results can be paired only if it is the same. */
  conversation: z.string().optional(),
  /** The classes of the probes. Without it, they are taken from the outcomes. */
  classes: listOf(z.string()).optional(),
  /** Each arm is another compactor, tried once. Facts lost and gained are listed, and nothing is tested. */
  sideBySide: z.boolean().optional(),
  /** No reader was asked. A probe is `retained` if its value was kept or shown to the summariser. */
  ceiling: z.boolean().optional(),
});
export type Survival = z.infer<typeof survivalSchema>;

const plotFields = { title: z.string(), axis: z.string(), unit: z.enum(UNITS), legend: z.string().optional() };
const chartSchema = z.discriminatedUnion("type", [
  /** Results that have one title share a chart, with a group of bars each. */
  z.object({
    ...plotFields,
    type: z.literal("bars"),
    bars: listOf(z.object({ name: z.string(), value: amountSchema })),
  }),
  z.object({
    ...plotFields,
    type: z.literal("lines"),
    /** What the whole numbers along the bottom count. */
    along: z.string(),
    lines: listOf(
      z.object({
        name: z.string(),
        points: listOf(z.object({ x: z.number(), y: amountSchema })),
        dashed: z.boolean().optional(),
      }),
    ),
    limit: z.object({ name: z.string(), value: z.number() }).optional(),
    layout: z.enum(["shared", "own"]).optional(),
  }),
]);
export type ResultChart = z.infer<typeof chartSchema>;

const documentSchema = z.object({
  /** Within the report's folder. */
  folder: listOf(z.string()),
  name: z.string(),
  title: z.string(),
  tables: listOf(tableSchema),
  summary: z.string().optional(),
});
/** A Markdown file beside the report. */
export type ResultDocument = z.input<typeof documentSchema>;

const caveatsSchema = z.object({
  /** Folds that did not shrink the context. */
  failedFolds: countSchema.optional(),
  /** Questions that the control, which has the whole history, did not answer right. */
  controlMisses: countSchema.optional(),
  /** Answers that are in no rate because they were not given, or could not be decided. */
  unscored: countSchema.optional(),
});
/** What no headline may hide. */
export type Caveats = z.infer<typeof caveatsSchema>;

export const presentationSchema = z.object({
  question: z.string().optional(),
  finding: z.string().optional(),
  /** The terminal sets several such results side by side in a table of `survival`, in place of their findings. */
  tabulated: z.boolean().optional(),
  caveats: caveatsSchema.default({}),
  tables: listOf(tableSchema).default([]),
  figures: listOf(figureSchema).default([]),
  summaries: listOf(summarySchema).default([]),
  survival: survivalSchema.optional(),
  charts: listOf(chartSchema).default([]),
  documents: listOf(documentSchema).default([]),
  /** It was made on reading an older report, whose result may lack fields that a new one has. */
  migrated: z.boolean().optional(),
});

/** All that a report or a comparison needs of a result, so that neither needs the scenario's code. */
export type Presentation = z.output<typeof presentationSchema>;
