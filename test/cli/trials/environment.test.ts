import { expect, test } from "vitest";
import { trialEnvironment } from "../../../cli/trials/environment.ts";

test("the caller's attributes stay, and another endpoint never gets our key", () => {
  const env = trialEnvironment(
    {
      OTEL_RESOURCE_ATTRIBUTES: "team=a,runlight.trial=9",
      OTEL_EXPORTER_OTLP_ENDPOINT: "theirs",
      RUNLIGHT_API_KEY: "k",
    },
    { url: "ours", release: "1", task: { id: "t", json: "{}" }, number: 0 },
  );
  expect(env.OTEL_RESOURCE_ATTRIBUTES).toBe(
    "team=a,runlight.source=trial,runlight.release=1,runlight.task.id=t,runlight.trial=0",
  );
  expect([env.OTEL_EXPORTER_OTLP_ENDPOINT, env.OTEL_EXPORTER_OTLP_HEADERS]).toEqual(["theirs", undefined]);
});
