import { beforeAll, describe, expect, test } from "vitest";
import { useCollector } from "../../support/collector.ts";
import { MINUTE } from "../traffic.ts";
import { END, START, scenario } from "./scenarios.ts";

const collector = useCollector();

/** `TEST_SEEDS=20` tries that many seeds at each level of traffic. */
const SEEDS = Number(process.env.TEST_SEEDS ?? 1);
/** The lowest level of traffic is the cheapest to test and gives the least evidence. CI also tests the others. */
const RUN_COUNTS = process.env.CI === "true" || SEEDS > 1 ? [120, 400, 1200] : [120];
const CASES = RUN_COUNTS.flatMap((runs) => Array.from({ length: SEEDS }, (_, at) => ({ runs, seed: runs + at })));
const CAUSES = {
  outage: { kind: "provider", name: "openai", label: "capacity_error" },
  fallback: { kind: "provider", name: "openai", label: "capacity_error" },
  release: { kind: "release", name: "2.0", label: "loop" },
  schema: { kind: "tool", name: "lookup_order", label: "tool_schema_drift" },
  quiet: null,
};

describe.each(CASES)("among $runs runs, with seed $seed", ({ runs, seed }) => {
  const planted = {};
  const environmentOf = (kind) => `${kind}-${runs}-${seed}`;
  const postmortem = (kind, from = START + 60 * MINUTE, to = END) =>
    collector.get(`/api/v1/postmortem?from=${from}&to=${Math.round(to)}&environment=${environmentOf(kind)}`);

  beforeAll(async () => {
    for (const kind of Object.keys(CAUSES)) {
      planted[kind] = scenario(kind, { seed, runs, environment: environmentOf(kind) });
      await collector.send(planted[kind].records.splice(0));
    }
    await collector.flush();
  });

  test.each(["outage", "fallback", "release", "schema"])("the postmortem names and dates the %s", async (kind) => {
    const { incident, impact } = await postmortem(kind);
    const { first, last, affected } = planted[kind];
    const fewRuns = (5 * (END - START)) / runs;
    expect(incident?.cause).toMatchObject(CAUSES[kind]);
    expect(Math.abs(Date.parse(incident.onset) - first)).toBeLessThan(fewRuns);
    if (kind === "release") expect(incident.recovery).toBeNull();
    else expect(Math.abs(Date.parse(incident.recovery) - last)).toBeLessThan(fewRuns);
    expect(impact.affected_runs / affected).toBeGreaterThan(0.8);
    expect(impact.affected_runs / affected).toBeLessThan(1.3);
  });

  test("the postmortem finds nothing in everyday failures and a harmless release", async () => {
    const report = await postmortem("quiet");
    expect(report).toMatchObject({ incident: null, other_incidents: [] });
    expect(report.changes).toMatchObject([{ kind: "release", previous: "1.9", value: "2.0", bearing: null }]);
  });
});
