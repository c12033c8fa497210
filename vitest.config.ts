import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These test pure functions, so their files can share the modules that they load. */
const PURE =
  "test/{contract,detectors,dialects,input,otlp,pricing,problems,redaction,runs,search,transcripts}/**/*.test.ts";
/** These inject faults, start servers by the dozen, or query by the thousand. Together they take as long as all the others. */
const SLOW = [
  "test/store/{backup,cluster,failed-writes,grants,migrate,partitioning,restore}.test.ts",
  "test/collector/{durability,failures,late-erasure,serve,health/conditions,analysis/large-traces}.test.ts",
  "test/sdk/{coexistence,sampling}.test.ts",
  "test/console/{all-pages,lists,outages}.test.ts",
  "test/{bench/*,cli/drain,dashboards/links}.test.ts",
];
const runsSlow = Boolean(process.env.CI || process.env.TEST_SLOW);
/** These only end a test that hangs. The long forms in CI can take a minute on a busy machine. */
const TIMEOUTS = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    globalSetup: ["test/support/clickhouse.ts"],
    // Many tests wait for a collector or a timer, so one worker more than there are cores keeps them busy.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { name: "pure", include: [PURE], isolate: false, ...TIMEOUTS } },
      {
        test: {
          name: "whole",
          include: ["test/**/*.test.ts"],
          exclude: [PURE, ...(runsSlow ? [] : SLOW)],
          ...TIMEOUTS,
        },
      },
    ],
  },
});
