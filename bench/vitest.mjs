// Runs Vitest, in this checkout or in a scratch project that has the built package installed, and measures it.
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const VITEST = join(CHECKOUT, "node_modules/vitest/vitest.mjs");

export function write(root, path, text) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}

/** The package is copied, since Vitest would transform a linked one as if it were the project's source. */
export function install(root) {
  write(root, "package.json", '{ "type": "module" }');
  for (const path of ["package.json", "dist", "fixtures/transcripts"])
    cpSync(join(CHECKOUT, path), join(root, "node_modules/foldcheck", path), { recursive: true });
  for (const name of readdirSync(join(CHECKOUT, "node_modules")).filter((name) => !name.startsWith("."))) {
    symlinkSync(join(CHECKOUT, "node_modules", name), join(root, "node_modules", name));
  }
  write(root, "plain.config.js", "export default {};");
  write(
    root,
    "vitest.config.js",
    'import { foldcheck } from "foldcheck/vitest"; export default { plugins: [foldcheck({ generator: 3, retired: ["local/smollm2-135m"], simulators: ["sim/anthropic"] })] };',
  );
}

/** Linux only: the resident memory of a process and all its descendants. */
function treeRssMb(pid) {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + treeRssMb(child), own);
  } catch {
    return 0;
  }
}

export async function vitest(root, args, variables = {}) {
  const start = performance.now();
  const run = execa(process.execPath, [VITEST, "run", ...args], {
    cwd: root,
    env: { PATH: process.env.PATH, ...variables },
    extendEnv: false,
  });
  let peakRssMb = 0;
  const sampler = setInterval(() => {
    peakRssMb = Math.max(peakRssMb, treeRssMb(run.pid));
  }, 100);
  const { stdout } = await run.finally(() => clearInterval(sampler));
  return {
    seconds: (performance.now() - start) / 1000,
    peakRssMb,
    workSeconds: Number(/work took (\S+)/.exec(stdout)?.[1]),
  };
}

/** Takes turns between the measurements, so that a busy spell slows them all. Gives each one's median run. */
export async function medians(measurements, rounds = 5) {
  const runs = measurements.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, measure] of measurements.entries()) runs[index].push(await measure());
  return runs.map((all) => all.sort((a, b) => a.seconds - b.seconds)[Math.floor(rounds / 2)]);
}
