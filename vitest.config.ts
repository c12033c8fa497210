import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { resolveFrom } from "./test/support/resolve-from.ts";

/** These test pure functions, so their files can share the modules that they load. */
const PURE =
  "test/{contract,detectors,dialects,input,judge,otlp,pricing,problems,redaction,reviews,runs,search,senders,transcripts}/**/*.test.ts";
/**
 * These inject faults, drive a browser, start many processes or query by the thousand. They run in CI and with
 * `TEST_SLOW=true`, which keeps a plain `npm test` under five minutes on two cores.
 */
const SLOW = [
  "test/store/{backup,baselines,cluster,failed-writes,formats,grants,migrate,partitioning,records,restore}.test.ts",
  "test/collector/{durability,failures,history,late-erasure,linked-traces,reviews,senders,serve}.test.ts",
  "test/collector/{alerting/alerting,analysis/{analysis,busy,large-traces},health/conditions,ingest/grpc,judge/judge}.test.ts",
  "test/collector/auth/{every-route,hidden-content}.test.ts",
  "test/collector/projects/{isolation,resting}.test.ts",
  "test/sdk/{coexistence,export,package,process,sampling}.test.ts",
  "test/sdk/frameworks/*.test.ts",
  "test/console/{all-pages,browser,hidden-content,lists,outages,sign-in}.test.ts",
  "test/reports/{postmortem/postmortem,problems/{list-rollup,problems},text-search}.test.ts",
  "test/cli/{demo/demo,drain,trials/trials}.test.ts",
  "test/{cli/projects,collector/ingest/rate-limit}.test.ts",
  "test/{bench/*,dashboards/{links,rollups},examples/examples}.test.ts",
];
const runsSlow = Boolean(process.env.CI || process.env.TEST_SLOW);
/** These only end a test that hangs. The long forms in CI can take a minute on a busy machine. */
const TIMEOUTS = { testTimeout: 180_000, hookTimeout: 180_000, expect: { poll: { timeout: 60_000 } } };

export default defineConfig({
  test: {
    globalSetup: ["test/support/clickhouse.ts"],
    // Many tests wait for a collector or a timer, so one worker more than there are cores keeps them busy.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { name: "pure", include: [PURE], isolate: false, ...TIMEOUTS } },
      {
        // `.ci/check-current-clients` sets this.
        plugins: process.env.TEST_CLIENTS ? [resolveFrom(process.env.TEST_CLIENTS)] : [],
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
