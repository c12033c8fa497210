import { expect, it } from "vitest";
import { chatSpan } from "../support/records.ts";
import { recordings, runOf, runsOf, stepsOf } from "../support/runs.ts";

const recorded = new Map(recordings().map(({ name, records }) => [name, records]));
const callsIn = (name) => stepsOf(runsOf(recorded.get(name))[0], "model");
const SETUPS = ["litellm", "litellm-v2"].flatMap((name) =>
  ["alone", "beside-app", "below-app"].map((at) => `${name}-${at}`),
);

it.each(SETUPS)("shows a fallback in %s as the provider's failure, then the model that answered", (setup) => {
  expect(callsIn(`${setup}/fallback`).slice(0, 2)).toMatchObject([
    { gateway: "litellm", requestModel: "flaky", model: "gpt-4o-mini", failedAtGateway: false, responseId: "" },
    { gateway: "litellm", model: "gpt-4o-2024-08-06", error: null, usage: { cacheRead: 1024 } },
  ]);
});

it.each(SETUPS.slice(0, 3))("blames the gateway in %s for a model that it does not know", (setup) => {
  expect(callsIn(`${setup}/refused`)).toMatchObject([{ failedAtGateway: true, error: { class: "model_not_found" } }]);
});

it("counts a request that the proxy turned away before routing it", () => {
  const records = recorded.get("litellm-alone/refused").filter(({ name }) => name !== "litellm_request");
  expect(stepsOf(runOf(records), "model")).toMatchObject([{ gateway: "litellm", failedAtGateway: true }]);
});

it("stores a run under the application's service and not the gateway's", () => {
  expect(runOf(recorded.get("litellm-below-app/ok"))).toMatchObject({ service: "weather-agent", userId: "user-7" });
});

it("takes the proxy's charge from its hidden parameters if there is no breakdown", () => {
  const attributes = { "metadata.user_api_key_hash": "5e1f", hidden_params: { response_cost: 0.21 } };
  expect(runOf([chatSpan({ scope: "litellm", attributes })]).costUsd).toBe(0.21);
});
