import { describe, expect, test } from "vitest";
import { simulate, timeAt } from "../../bench/diagnosis/company.ts";
import { diagnoseCase, FAULTS, grade, QUIET, SETTINGS } from "../../bench/diagnosis/scenarios.ts";
import { causePhrase } from "../../src/diagnosis/cause.ts";
import { contextOf, diagnose } from "../../src/diagnosis/diagnose.ts";
import { differencesOf } from "../../src/diagnosis/differences.ts";
import { explainFailures } from "../../src/diagnosis/known-trouble.ts";
import { likelihoodOf } from "../../src/diagnosis/period.ts";
import { signalOf } from "../../src/diagnosis/signals.ts";
import { partition } from "../../src/diagnosis/slices.ts";

const PER_HOUR = 200;
const incidentsOf = (name) => diagnoseCase(FAULTS[name], 1, PER_HOUR);
const withChange = async (change) => (await diagnose(simulate(1, PER_HOUR, { change }), SETTINGS)).incidents;
const briefly = (incidents) => incidents.map(({ symptom, cause }) => `${symptom}: ${cause && causePhrase(cause)}`);
const crash = (request) => Object.assign(request, { exception: "LookupError" });

/** The other tests here and the postmortem's cover the remaining kinds, and CI runs them all. */
const isQuick = (name) =>
  process.env.CI === "true" || /rollback|cache|rate limit|bill|drift|stops|two|peak|retries$/.test(name);

test.each(Object.keys(FAULTS).filter(isQuick))("names and dates %s, and reports nothing else", async (name) => {
  const incidents = await incidentsOf(name);
  expect(grade(FAULTS[name], incidents)).toBe("right");
  expect(briefly(incidents)).toHaveLength(FAULTS[name].planted.length);
});

test.each(Object.keys(QUIET).filter(isQuick))("finds no incident in %s", async (name) => {
  expect(briefly(await diagnoseCase(QUIET[name], 1, PER_HOUR))).toEqual([]);
});

describe("rivals", () => {
  test("a database that works in the other zones is ruled out", async () => {
    const [{ ruledOut }] = await incidentsOf("one zone's database connections");
    expect(ruledOut[0]).toMatchObject({ subject: "rooms.db", reason: "healthy_elsewhere", control: { hits: 0 } });
  });

  test("a tool whose server fails is a symptom", async () => {
    const [{ ruledOut }] = await incidentsOf("a tool's server fails");
    expect(ruledOut).toContainEqual({ kind: "tool", subject: "charge", reason: "symptom", control: null });
  });

  test("two attributes that select the same runs are both named, and neither is chosen", async () => {
    const [{ cause, candidates }] = await withChange((request) => {
      request.attributes.cluster = request.attributes.region === "east" ? "k2" : "k1";
      if (request.minute > 120 && request.attributes.region === "east" && request.chance(0.6)) crash(request);
    });
    expect([cause, candidates.map(causePhrase).sort()]).toEqual([
      null,
      ["runs with cluster=k2", "runs with region=east"],
    ]);
  });

  test("a prompt and a model that change together are both named, and neither is chosen", async () => {
    const [{ cause, candidates }] = await withChange((request) => {
      if (request.minute < 120 || request.agent.name !== "booking") return;
      Object.assign(request, { prompt: "new", snapshot: "large-2" });
      if (request.chance(0.5)) crash(request);
    });
    expect([cause, candidates.map(({ kind }) => kind).sort()]).toEqual([null, ["model", "prompt"]]);
  });

  test("a change gets no credit for reaching only the least reliable agent", () => {
    const isUnreliable = (name) => name === "booking";
    const change = (request) => isUnreliable(request.agent.name) && request.chance(0.5) && crash(request);
    const { runs } = contextOf(simulate(1, PER_HOUR, { change })).dataset;
    const signal = signalOf("failure", runs, (run) => run.failed);
    const isChanged = (run) => isUnreliable(run.agent) && run.endedAt > timeAt(0);
    expect(likelihoodOf(signal, ...partition(runs, isChanged))).toBeLessThan(4);
    expect(likelihoodOf(signal, ...partition(runs, (run) => run.failed))).toBeGreaterThan(100);
  });

  test("an attribute that records the outcome explains nothing", async () => {
    const traffic = simulate(1, PER_HOUR, {
      change: (request) => request.minute > 120 && request.chance(0.3) && crash(request),
    });
    for (const run of traffic.runs) run.attributes.result = run.failed ? "bad" : "good";
    const { incidents } = await diagnose(traffic, SETTINGS);
    expect(incidents.map(({ cause }) => cause)).toEqual([{ kind: "exception", subject: "LookupError" }]);
  });
});

test("a bad release stays the cause when the next one does not fix it", async () => {
  const incidents = await withChange((request) => {
    if (request.minute < 100 || request.agent.name !== "booking") return;
    request.release = request.minute < 140 ? "2.0" : "2.1";
    if (request.chance(0.4)) crash(request);
  });
  expect(incidents.map(({ cause }) => cause)).toEqual([{ kind: "release", subject: "2.0" }]);
});

test("errors of two providers behind one gateway are the gateway's", async () => {
  const change = (request) => request.minute > 200 && Object.assign(request, { modelError: () => "connection" });
  const traffic = simulate(1, PER_HOUR, { change });
  for (const calls of traffic.runs.flatMap((run) => run.calls)) calls.gateway = "proxy";
  expect(briefly((await diagnose(traffic, SETTINGS)).incidents)).toEqual(["failures: gateway proxy"]);
});

test("a new customer whose runs cost more is no incident", async () => {
  const change = (request) => request.attributes["account.id"] === "c40" && Object.assign(request, { price: 2 });
  const crowd = { from: 60, to: 240, perHour: 40, customer: "c40" };
  expect(briefly(await diagnoseCase({ change, crowd }, 1, PER_HOUR))).toEqual([]);
});

test("an outage that comes back is two incidents", async () => {
  const incidents = await withChange((request) => {
    if (request.minute > 0 && request.minute % 120 < 40) request.toolErrors = { find_flight: "503" };
  });
  expect(incidents.map(({ from }) => Math.round((from - timeAt(0)) / 600_000)).sort()).toEqual([0, 12]);
});

test("a service account's failures count one by one", async () => {
  const incidents = await withChange((request) => {
    if (request.agent.name !== "reviews" || request.chance(0.1)) return;
    request.user = "cron";
    if (request.minute > 180) request.toolErrors = { read_reviews: "503" };
  });
  expect(briefly(incidents)).toEqual(["failures: dependency reviews.db"]);
});

describe("for a page", () => {
  const explained = (change, keep = (_) => true) => {
    const traffic = simulate(1, 600, { change });
    const context = contextOf({ ...traffic, runs: traffic.runs.filter(keep) });
    return explainFailures(context, { from: timeAt(235), to: timeAt(240) }, () => true, SETTINGS);
  };
  const overload = (request) => {
    if (request.minute > 238 && request.agent.provider === "north") request.modelError = () => "overloaded";
  };

  test("two minutes of failures are explained, even with nothing before them", () => {
    expect(explained(overload)).toMatchObject({ cause: { subject: "north" }, hasBaseline: true });
    const alone = explained(overload, ({ endedAt }) => endedAt > timeAt(238));
    expect(alone).toMatchObject({ cause: { subject: "north" }, hasBaseline: false });
  });

  test("a provider is not ruled out by other agents' calls that came after its errors", () => {
    const burst = (request) => {
      if (request.minute > 235 && request.minute < 237 && request.agent.provider === "north")
        request.modelError = () => "overloaded";
    };
    const keep = ({ agent, endedAt }) => agent === "booking" || endedAt < timeAt(235) || endedAt > timeAt(237.5);
    expect(explained(burst, keep)).toMatchObject({ cause: { subject: "north" } });
  });

  test("everyday failures are not", () => {
    expect(explained(() => {})).toBeUndefined();
  });
});

test("the differences of a period are what its runs have more often than earlier runs", () => {
  const { runs } = contextOf(
    simulate(1, PER_HOUR, { crowd: { from: 200, to: 240, perHour: 200, customer: "c40" } }),
  ).dataset;
  const differences = differencesOf(...partition(runs, ({ endedAt }) => endedAt > timeAt(200)));
  expect(differences).toContainEqual(expect.objectContaining({ subject: "account.id=c40", otherShare: 0 }));
  expect(differences.map(({ subject }) => subject)).not.toContain("beta=true");
});
