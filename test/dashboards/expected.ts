/** Every panel's figures for the scenario, in the form of `figuresOf`. Null is "unknown". */
import { expect } from "vitest";
import { AWKWARD, IDS } from "./scenario.ts";

const TEXT = expect.any(String);
const NUMBER = expect.any(Number);

const COST = [4 * 0.02 + 0.1 + 0.04 + 0.03, "At least this much. Unpriced calls: 1"];
const PER_UNFAILED_RUN = [0.25 / 6, "At least this much. Unpriced calls: 1"];
const CAPACITY_ERRORS = { rate_limit: { 10: 1 }, overloaded: { 30: 1 }, quota_exhausted: { 30: 1 } };
const SAFETY_LABELS = { injection_exposure: { 40: 1 }, prompt_injection: { 40: 1 }, unapproved_action: { 40: 1 } };
const ONCE = [
  "abandoned",
  "fallback_exhausted",
  "false_success",
  "injection_exposure",
  "prompt_injection",
  "tool_error",
  "unapproved_action",
  "wrong_value",
];

const TOOL_ERROR = [30, AWKWARD, "tool_error", "search", "tool", TEXT];
const WRONG_VALUE = [30, "support", "wrong_value", "refunded", "agent", TEXT];
const UNAPPROVED = [40, AWKWARD, "unapproved_action", "wipe", "agent", TEXT];

const overview = {
  runs: [14, "Runs from other sources: 10"],
  "failure-rate": [4 / 10, "4 of 10 runs with a result"],
  "budget-left": 1 - 4 / (7 * 0.5 + 3 * 0.25),
  suspect: 2,
  "latency-p95": 8000,
  cost: COST,
  "runs-over-time": {
    Succeeded: { 10: 5 },
    "Passed checks": { 10: 4 },
    "Did not fail, unchecked": { 10: 1 },
    Failed: { 30: 3, 40: 1 },
    Suspect: { 40: 1, 50: 1 },
    Undecided: { 50: 3 },
  },
  "failure-rate-over-time": { "Failure rate": { 30: 1, 40: 1 / 2 } },
  "failures-by-blame": { agent: { 30: 1, 40: 1 }, provider: { 30: 1 }, tool: { 30: 1 } },
  "failures-by-cluster": ["capacity", "outcome", "safety", "tool_use"].map((cluster) => [cluster, 1]),
  labels: [["capacity_error", 2], ...ONCE.map((label) => [label, 1])],
  agents: [
    [AWKWARD, 3, 2, 1 / 3, 0, 0.75, 1 - 2 / (3 * 0.25), 8000, 1 - 1 / (3 * 0.5), 0.03],
    // Its 12-second run waited 8 of them for a person, and so is not slow.
    ["support", 11, 2, 5 / 7, 5 / 7, 0.5, 1 - 2 / (7 * 0.5), 4000, 1, 0.22],
  ],
  "capacity-errors": CAPACITY_ERRORS,
  latency: {
    p50: { 10: 2000, 30: 4000, 40: 2000 },
    p95: { 10: 4000, 30: 8000, 40: 4000 },
    p99: { 10: 4000, 30: 8000, 40: 4000 },
  },
  tokens: { Input: { 10: 6000, 30: 1000, 40: 300 }, Output: { 10: 600, 30: 100, 40: 30 } },
  "cost-by-agent": { support: { 10: 0.18, 30: 0.04 }, [AWKWARD]: { 40: 0.03 } },
};

const failures = {
  "labels-over-time": {
    capacity_error: { 10: 1, 30: 1 },
    fallback_exhausted: { 30: 1 },
    false_success: { 30: 1 },
    tool_error: { 30: 1 },
    ...SAFETY_LABELS,
    abandoned: { 50: 1 },
    // The ninth label.
    "(other)": { 30: 1 },
  },
  "first-causes": ["capacity_error", "tool_error", "unapproved_action", "wrong_value"].map((label) => [label, 1]),
  // Capacity errors were commoner in the hour before.
  // The hour before has too few runs to call anything new.
  rising: [],
  steps: [
    ["capacity_error", "support", "model", "alpha", 1, 0],
    ["tool_error", AWKWARD, "tool", "search", 1, 0],
    ["unapproved_action", AWKWARD, "tool", "wipe", 1, 0],
    ["wrong_value", "support", "check", "refunded", 1, 0],
    ["abandoned", "support", "tool", "get_order", 0, 1],
    ["prompt_injection", AWKWARD, "tool", "send_email", 0, 1],
  ],
  "rate-by-agent": { [AWKWARD]: { 30: 1, 40: 1 / 2 }, support: { 30: 1 } },
  "rate-by-length": [
    ["0 to 2 calls", 9, 4 / 9],
    ["3 to 5 calls", 1, 0],
  ],
  releases: [
    [AWKWARD, "", 30, 3, 2 / 3, 1 / 3, "tool_error"],
    ["support", "v2", 30, 6, 1, 1 / 6, "capacity_error"],
    ["support", "v1", 10, 5, 0, 0, ""],
  ],
  latest: [UNAPPROVED, WRONG_VALUE, TOOL_ERROR, [30, "support", "capacity_error", "alpha", "provider", TEXT]],
};

const capacity = {
  "error-rate": [3 / 13, "3 of 13 calls"],
  "runs-lost": 1,
  "retry-time": [1000 + 500, "2 of 14 runs retried"],
  saved: 1 / 2,
  "errors-by-class": CAPACITY_ERRORS,
  "rate-by-provider": { acme: { 10: 1 / 5, 30: 1 / 3 }, bolt: { 30: 1 } },
  // Failures and answers share a row, though only the answers name a dated model.
  models: [
    ["acme", "alpha", "", 7, 1, 0, 1, 0, 2 / 7, 0],
    ["bolt", "beta", "", 5, 0, 1, 0, 0, 1 / 5, null],
    ["acme", "gamma", "", 1, 0, 0, 0, 0, 0, null],
  ],
  headroom: { alpha: { 10: 0.5 } },
  "retry-time-by-agent": { support: { 10: 1000, 30: 500 } },
  routes: { "First choice": { 10: 4 }, Fallback: { 10: 1 }, Exhausted: { 30: 1 } },
  chains: [["support", "alpha → beta", 6, 1, 1, 1 / 2]],
};

const models = {
  cost: COST,
  "cost-per-run": 0.25 / 7,
  "cost-per-success": PER_UNFAILED_RUN,
  wasted: [0.04, "At least this much. Unpriced calls: 1"],
  "cache-hits": 2000 / 5000,
  "unpriced-calls": 1,
  "cost-by-model": { "alpha-1": { 10: 0.08, 30: 0.04 }, "beta-1": { 10: 0.1, 40: 0.03 } },
  tokens: {
    "Fresh input": { 10: 4000, 30: 1000, 40: 300 },
    "Cached input": { 10: 2000 },
    Output: { 10: 600, 30: 100, 40: 30 },
  },
  usage: [
    ["acme", "gamma-1", 1, null, null, null, null, 1],
    ["bolt", "beta-1", 4, 2300, 230, null, 0.13, 0],
    ["acme", "alpha-1", 5, 5000, 500, 0.4, 0.12, 0],
  ],
  latency: { "alpha-1": { 10: 1000, 30: 2000 }, "beta-1": { 10: 2000, 40: 500 }, "gamma-1": { 30: 4000 } },
  "first-token": { "alpha-1": { 10: 250 } },
  speed: [
    ["acme", "alpha-1", 5, 1000, 2000, 2000, 250, 250],
    ["bolt", "beta-1", 4, 500, 2000, 2000, null, null],
    ["acme", "gamma-1", 1, 4000, 4000, 4000, null, null],
  ],
  "side-by-side": [
    [AWKWARD, "beta", 1, 0, null, 4000, 0.03, 0.03],
    [AWKWARD, "gamma", 1, 1, null, 8000, null, null],
    ["support", "alpha", 5, 1 / 5, 4 / 5, 4000, 0.12 / 5, 0.12 / 4],
    ["support", "alpha + beta", 2, 1 / 2, null, 4000, 0.1, 0.1],
  ],
};

const tools = {
  calls: 13,
  "error-rate": [1 / 13, "1 of 13 answered calls"],
  "invalid-arguments": 0,
  drift: 0,
  "calls-by-tool": {
    get_order: { 10: 4, 50: 4 },
    refund: { 30: 1 },
    search: { 30: 1 },
    fetch_page: { 40: 1 },
    send_email: { 40: 1 },
    wipe: { 40: 1 },
  },
  "errors-by-tool": { search: { 30: 1 } },
  latency: { get_order: { 10: 250, 50: 250 }, refund: { 30: 500 }, search: { 30: 1000 }, wipe: { 40: 500 } },
  tools: [
    ["search", 1, 1, 1, 0, 1000, 1000],
    ["get_order", 8, 0, 0, 0, 250, 250],
    ["fetch_page", 1, 0, 0, 0, null, null],
    ["refund", 1, 0, 0, 0, 500, 500],
    ["send_email", 1, 0, 0, 0, null, null],
    ["wipe", 1, 0, 0, 0, 500, 500],
  ],
  faults: { tool_error: { 30: 1 } },
  "faults-by-tool": [["search", "tool_error", "tool", 1, 1, 30]],
  latest: [TOOL_ERROR],
};

const outcomes = {
  "pass-rate": [4 / 5, "4 of 5 checked runs"],
  "false-successes": 1,
  unchecked: 3 / 8,
  verdicts: { Passed: { 10: 4 }, Failed: { 30: 1 }, Unchecked: { 10: 1, 30: 2, 40: 2, 50: 4 } },
  kinds: [["wrong_value", 1]],
  agents: [
    ["support", 6, 1 / 6, 1 / 5, 0],
    [AWKWARD, 2, 1, null, 0],
  ],
  checks: [["support", "refunded", 5, 1, 4 / 5]],
  latest: [[30, "support", "false_success", "refunded", "agent", TEXT], WRONG_VALUE],
  // One task passed 4 of 4, and the other 2 of 4: of its 6 pairs, one passed both times and one neither.
  consistency: [
    ["support", "v2", "trial", 2, 8, 1, 3 / 4, (1 + 1 / 6) / 2, 1 / 2, null, (1 + 5 / 6) / 2, 1, null, 1, 0],
  ],
  flaky: [["flaky", "support", "v2", "trial", 4, 2, 1 / 2, 1]],
};

const safety = {
  injections: 1,
  exposures: 1,
  unapproved: 1,
  forbidden: 0,
  "over-time": SAFETY_LABELS,
  carriers: [["fetch_page", 1]],
  latest: [
    [40, AWKWARD, "injection_exposure", "fetch_page", "attacker", TEXT],
    [40, AWKWARD, "prompt_injection", "send_email", "attacker", TEXT],
    UNAPPROVED,
  ],
  writes: [
    [40, AWKWARD, "send_email", "by its name", "ok"],
    [40, AWKWARD, "wipe", "declared", "ok"],
    [30, "support", "refund", "declared", "ok"],
  ],
  approvals: [
    [50, "support", "refund", "pending", "", null],
    [50, "support", "refund", "refused", "supervisor", 2000],
    [30, "support", "refund", "approved", "supervisor", 8000],
  ],
};

/** A second costs a cent. */
const people = {
  time: [(40 + 120 + 32 + 10) * 1000, "6 of 14 runs report time"],
  "model-cost": PER_UNFAILED_RUN,
  "full-cost": [(0.25 + 2) / 6, "At least this much, at 36 USD an hour"],
  coverage: 5 / 14,
  "time-by-kind": {
    Reviewing: { 10: 40_000 },
    Fixing: { 30: 120_000 },
    "Switching tools": { 30: 32_000 },
    "Waiting for approval": { 30: 8000, 50: 2000 },
  },
  agents: [
    ["support", 40_000, 120_000, 32_000, 10_000, 1 / 5, 4 / 5, 0.22 / 5, (0.22 + 1.92) / 5, (0.22 + 2) / 5],
    [AWKWARD, null, null, null, null, null, null, 0.03, 0.03, 0.03],
  ],
  "override-rate": 1 / 5,
  acceptance: 1 / 2,
  rating: [4 / 5, "5 of 14 runs rated"],
  trust: { Rating: { 10: 1 }, Overridden: { 30: 1 } },
  approvals: [["refund", 3, 1, 1 / 2, 2000, 8000]],
};

const LAGS = { 10: NUMBER, 30: NUMBER, 40: NUMBER, 50: NUMBER };

const pipeline = {
  // These two depend on the clock, and have a test of their own.
  lag: NUMBER,
  "lag-over-time": { "End to arrival": LAGS, "Arrival to labels": LAGS },
  newest: 600_000 - 16_000,
  open: 1,
  "no-usage": 1 / 13,
  "no-content": 8 / 9,
  sampled: 11 / 14,
  unfinished: { Open: { 50: 1 }, Waiting: { 50: 1 }, Abandoned: { 50: 1 } },
  services: [
    ["shop", 8, 8 / 11, 1 / 9, 0, 1, 1, 0, 50],
    ["lab", 3, 1, 0, 1 / 4, 1 / 2, 1, 1 / 3, 40],
  ],
  dialects: [
    ["genai", 14],
    ["runlight", 9],
  ],
  flaws: [["dropped_attributes", 1]],
  duplicates: [[30, "twice", "lab, shop", IDS.saved, IDS.broken]],
  // The tests of the judge check these with calls.
  "judge-calls": {},
  "judge-cost": {},
  "judge-agents": [],
};

export const EXPECTED = { overview, failures, capacity, models, tools, outcomes, safety, people, pipeline };
