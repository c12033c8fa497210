import { expect, it } from "vitest";
import { explanationFrom } from "../../../collector/alerting/likely-cause.ts";

function incident(symptom, agent, kind, subject) {
  const share = { affected_runs: 30, users: null, query: { agent } };
  return {
    ...{ symptom, other_symptoms: [], agents: [agent], cause: { kind, subject }, cause_text: `${kind} ${subject}` },
    ...{ component: null, onset: "2026-03-01T02:41:00Z", rate: 0.5, usual_rate: 0.01 },
    impact: { ...share, agents: [{ ...share, agent, success: { achieved: 0.5 } }] },
  };
}

const INCIDENTS = [
  incident("latency", "support", "tool", "search"),
  incident("failures", "inbox", "provider", "openai"),
  incident("failures", "support", "release", "1.8.0"),
];

it.each([
  [{ alertname: "success-burn-fast", agent: "support" }, "release 1.8.0", 0.5],
  [{ alertname: "latency-burn-fast", agent: "support" }, "tool search", undefined],
  [{ alertname: "capacity-errors", provider: "openai", requested_model: "gpt-4o" }, "provider openai", undefined],
  [{ alertname: "capacity-errors", provider: "anthropic" }, undefined, undefined],
  [{ alertname: "success-burn-fast", agent: "billing" }, undefined, undefined],
  [{ alertname: "cost-spike", agent: "support" }, undefined, undefined],
  [{ alertname: "my-own", agent: "support" }, undefined, undefined],
])("the alert %j takes its cause only from an incident of its own subject and symptom", (labels, cause, share) => {
  const found = explanationFrom(INCIDENTS, labels);
  expect([found?.likelyCause, found?.incident.failedShare]).toEqual([cause, share]);
});
