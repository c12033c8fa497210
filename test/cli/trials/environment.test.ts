import { expect, test } from "vitest";
import { trialEnvironment } from "../../../cli/trials/environment.ts";

test("a standard exporter is told the project", () => {
  const trial = { url: "ours", release: "1", task: { id: "t", json: "{}" }, number: 0 };
  const env = trialEnvironment({ RUNLIGHT_API_KEY: "k", RUNLIGHT_PROJECT: "search" }, trial);
  expect(env.OTEL_EXPORTER_OTLP_HEADERS).toBe("authorization=Bearer%20k,runlight-project=search");
});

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
