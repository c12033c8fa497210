import { defineConfig } from "tsdown";
import { buildConsole } from "./scripts/build-console.mjs";

export default defineConfig([
  {
    entry: {
      runlight: "cli/main.ts",
      analysis: "collector/analysis/worker.ts",
      "demo-agents": "cli/demo/live/worker.ts",
      engine: "src/store/embedded/engine.ts",
    },
    outDir: "dist",
    target: "node20",
    fixedExtension: false,
    dts: false,
    hooks: { "build:done": buildConsole },
    logLevel: "warn",
  },
  {
    // CommonJS, because only `--require` runs before an SDK that is itself required.
    entry: { player: "sdk/src/replay/preload.ts" },
    outDir: "dist",
    format: "cjs",
    target: "node20",
    dts: false,
    logLevel: "warn",
  },
  {
    entry: ["sdk/src/index.ts", "sdk/src/register.ts", "sdk/src/otel/require-shim.ts"],
    outDir: "sdk/dist",
    format: ["esm", "cjs"],
    target: "node20",
    fixedExtension: false,
    hash: false,
    dts: { tsconfig: "sdk/tsconfig.json" },
    logLevel: "warn",
  },
]);
