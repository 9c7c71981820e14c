import { checkCompactor, commandCompactor, foldCost } from "foldcheck";
import { expect, test } from "foldcheck/vitest";

const compactor = commandCompactor("python3 python/compact.py", { persistent: true });

test("the Python compactor has none of the known faults", async () => {
  expect(await checkCompactor(compactor, { images: true })).toPassChecks();
});

test("the Python compactor folds by itself", async ({ model }) => {
  const result = await foldCost({ model, compactor, scale: "small", gens: 4, trigger: "self" });

  expect(result).toPass();
});
