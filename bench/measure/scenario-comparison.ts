/** Sends two scenarios at the same rate, each to a new collector, and compares what they cost. */
import { sumCounts } from "../input/load.ts";
import { Random } from "../input/random.ts";
import { mixedTraffic, type Scenario } from "../input/scenarios.ts";
import type { Bench } from "../parts/part.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { System } from "../systems/system.ts";
import { auditRuns, failuresOf, storedRuns } from "./audit.ts";
import { type Figure, figure, quantile, ratios } from "./figures.ts";
import { withInstance } from "./measurement.ts";
import { probeDuring } from "./probes.ts";
import { cpuSeconds, until, watchMemory } from "./processes.ts";
import { send } from "./sender.ts";

const UNITS = {
  "CPU per span": "µs",
  "collector's CPU per span": "µs",
  "collector's peak memory": "MB",
  "delay of labels, p50": "s",
  "delay of labels, p99": "s",
};

type Sample = Record<keyof typeof UNITS, number>;
type Case = Scenario & { name: string };

const CLOSED_RUNS =
  "SELECT count() FROM runlight.runs WHERE ending != 'open' AND started_at < now() - INTERVAL 30 MINUTE";
const POLL_MS = 3000;

export async function compareScenarios(
  bench: Bench,
  system: System<Runlight>,
  base: Case,
  full: Case,
): Promise<Figure[]> {
  const { seed, rounds, mixedRate } = bench.flags;
  const warmUp = mixedTraffic(bench.flags.warmUp, 0.5, new Random(-seed - 2));
  const samples = new Map<Case, Sample[]>([base, full].map((scenario) => [scenario, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [scenario, own] of samples) {
      own.push(await withInstance(system, (instance) => measureScenario(bench, instance, warmUp, scenario)));
    }
  }

  for (const { name, requests, runs } of samples.keys()) {
    bench.note(`${name}: ${sumCounts(requests).spans} spans at ${mixedRate} a second, and ${runs.length} runs`);
  }
  return (Object.entries(UNITS) as [keyof Sample, string][]).flatMap(([measure, unit]) => {
    const valuesOf = (scenario: Case) => samples.get(scenario)?.map((sample) => sample[measure]) ?? [];
    return [
      ...[base, full].map((scenario) => figure(`${scenario.name}: ${measure}`, unit, valuesOf(scenario))),
      figure(`ratio: ${measure}`, "times", ratios(valuesOf(full), valuesOf(base))),
    ];
  });
}

/** The measurement lasts until the collector has closed every run by itself and emptied its spool of the scenario. */
async function measureScenario(bench: Bench, instance: Runlight, warmUp: Scenario, scenario: Case): Promise<Sample> {
  const { database, url, pid } = instance;
  await instance.drain(await send(url, warmUp.requests.values()));
  await database.settle();
  const cpu = () => [cpuSeconds(pid), cpuSeconds(database.pid)] as const;
  const [before, memory] = [cpu(), watchMemory(pid)];

  const expected = [...warmUp.runs, ...scenario.runs];
  const pace = { spansPerSecond: bench.flags.mixedRate, seconds: Number.POSITIVE_INFINITY };
  const isClosed = async () => (await database.number(CLOSED_RUNS)) >= expected.length;
  const load = send(url, scenario.requests.values(), pace).then(() => until("every run to close", isClosed, POLL_MS));
  const { runs, delays } = await probeDuring(instance, new Random(-bench.flags.seed - 3), load);
  const sent = sumCounts(scenario.requests);
  await instance.drain(sent);
  await database.settle();
  const [after, peak] = [cpu(), Math.max(...memory())];

  const audit = auditRuns([...expected, ...runs], await storedRuns(database));
  for (const failure of failuresOf(audit)) bench.fail(`${scenario.name}: ${failure}`);
  const [collectorSeconds, databaseSeconds] = [after[0] - before[0], after[1] - before[1]];
  return {
    "CPU per span": (1e6 * (collectorSeconds + databaseSeconds)) / sent.spans,
    "collector's CPU per span": (1e6 * collectorSeconds) / sent.spans,
    "collector's peak memory": peak,
    "delay of labels, p50": quantile(delays, 0.5),
    "delay of labels, p99": quantile(delays, 0.99),
  };
}
