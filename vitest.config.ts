import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These test pure functions, so their files can share the modules that they load. */
const PURE =
  "test/{contract,detectors,dialects,input,otlp,pricing,problems,redaction,runs,search,transcripts}/**/*.test.ts";
const TIMEOUTS = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    globalSetup: ["test/support/clickhouse.ts"],
    // Many tests wait for a collector or a timer, so one worker more than there are cores keeps them busy.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { name: "pure", include: [PURE], isolate: false, ...TIMEOUTS } },
      { test: { name: "whole", include: ["test/**/*.test.ts"], exclude: [PURE], ...TIMEOUTS } },
    ],
  },
});
