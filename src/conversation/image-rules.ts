// Each provider's rule for an image's tokens, from its vision guide. docs/frameworks.md lists the sources.

export interface Size {
  width: number;
  height: number;
}

/** The tokens of an image. `detail` is OpenAI's setting. */
export type ImageRule = (size: Size, detail?: string) => number;

function cells({ width, height }: Size, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

function scaled({ width, height }: Size, factor: number, round = Math.round): Size {
  // The small addition keeps an exact product from being rounded down by floating-point error.
  const scale = (pixels: number): number => Math.max(1, round(pixels * factor + 1e-9));
  return factor >= 1 ? { width, height } : { width: scale(width), height: scale(height) };
}

function within(size: Size, edge: number): Size {
  return scaled(size, edge / Math.max(size.width, size.height));
}

/** One token for each square of 28 pixels, at the largest size that is within both limits. */
function claude(longestEdge: number, mostTokens: number): ImageRule {
  return (size) => {
    let edge = longestEdge;
    while (cells(within(size, edge), 28) > mostTokens) edge--;
    return cells(within(size, edge), 28);
  };
}

type PatchLimit = [longestEdge: number, mostPatches: number];

function patchCount(original: Size, [longestEdge, mostPatches]: PatchLimit): number {
  const size = within(original, longestEdge);
  if (cells(size, 32) <= mostPatches) return cells(size, 32);
  const shrink = Math.sqrt((32 * 32 * mostPatches) / (size.width * size.height));
  const wholePatches = (pixels: number): number => (Math.floor((pixels * shrink) / 32 + 1e-9) * 32) / pixels;
  return cells(scaled(size, Math.min(wholePatches(size.width), wholePatches(size.height)), Math.floor), 32);
}

/** OpenAI's newer models count squares of 32 pixels. A detail level without its own limit has that of `auto`. */
function patches(multiplier: number, limits: { auto: PatchLimit } & Record<string, PatchLimit>): ImageRule {
  const limitFor = new Map(Object.entries(limits));
  return (size, detail = "auto") =>
    Math.ceil(patchCount(size, limitFor.get(detail) ?? limits.auto) * multiplier - 1e-9);
}

/** OpenAI's older models count tiles of 512 pixels. */
function tiles(base: number, perTile: number): ImageRule {
  return (original, detail) => {
    if (detail === "low") return base;
    const size = within(original, 2048);
    return base + perTile * cells(scaled(size, 768 / Math.min(size.width, size.height), Math.floor), 512);
  };
}

/** DeepSeek states the range of areas that it scales to and the most tokens, but no formula, so this is in proportion. */
const deepseek: ImageRule = (original, detail) => {
  const { width, height } = detail === "low" ? within(original, 512) : original;
  return Math.ceil(1024 * Math.min(1, Math.max(width * height, 544 * 544) / (1300 * 1300)));
};

const LOW: PatchLimit = [512, 256];
const HIGH: PatchLimit = [2048, 2500];
const ORIGINAL: PatchLimit = [6000, 10_000];
const UNRESIZED: PatchLimit = [65_535, Number.POSITIVE_INFINITY];
const SMALL_MODELS = { auto: [2048, 1536] as PatchLimit };

/** That of Claude 4.7 and later. It also serves where the model, or the model's rule, is not known. */
export const DEFAULT_IMAGE_RULE = claude(2576, 4784);

/** The first match applies. */
const RULES: [model: RegExp, rule: ImageRule][] = [
  [/claude-(3|[a-z]+-4(?![-.][7-9](?!\d)))/, claude(1568, 1568)],
  [/gpt-4o-mini/, tiles(2833, 5667)],
  [/gpt-4\.1-mini/, patches(1.62, { auto: [2048, 6144] })],
  [/gpt-4\.1-nano/, patches(2.46, SMALL_MODELS)],
  [/gpt-4/, tiles(85, 170)],
  [/\bo4-mini/, patches(1.72, SMALL_MODELS)],
  [/(^|\/)o[13]\b/, tiles(75, 150)],
  [/gpt-5-mini/, patches(1.2, SMALL_MODELS)],
  [/gpt-5-nano/, patches(1.5, SMALL_MODELS)],
  [/gpt-5(\.1)?(?![.\d])/, tiles(70, 140)],
  [/gpt-5\.[23]/, patches(1.2, { auto: [2048, 6144] })],
  [/gpt-5\.4/, patches(1.2, { auto: HIGH, low: [2048, 6144], original: ORIGINAL })],
  [/gpt-5\.5/, patches(1.2, { auto: ORIGINAL, low: LOW, high: HIGH })],
  [/gpt-5/, patches(1.2, { auto: UNRESIZED, low: LOW, high: HIGH })],
  [/gpt-\d/, patches(1.2, { auto: UNRESIZED, low: LOW, high: [65_535, 2500] })],
  [/deepseek/, deepseek],
  [/gemini-[3-9]/, () => 1120],
];

export function imageRuleOf(modelName: string): ImageRule {
  return RULES.find(([model]) => model.test(modelName))?.[1] ?? DEFAULT_IMAGE_RULE;
}
