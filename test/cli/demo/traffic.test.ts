import { expect, it } from "vitest";
import { recordRun } from "../../../cli/demo/run-spans.ts";
import { liveTraffic } from "../../../cli/demo/traffic.ts";
import { encodeJson } from "../../../src/otlp/encode-json.ts";

it("writes the same spans every time", () => {
  const firstRuns = () => {
    const traffic = liveTraffic();
    const spans = Array.from({ length: 20 }, () => recordRun(traffic.next().value, 1_800_000_000_000).spans);
    return encodeJson("span", spans.flat());
  };
  expect(firstRuns()).toBe(firstRuns());
});
