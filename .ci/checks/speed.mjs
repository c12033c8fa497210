import assert from "node:assert/strict";
import { run } from "./processes.mjs";
import { check } from "./report.mjs";

const atLeast = (limit) => ({ claim: `at least ${limit}`, holds: ({ most }) => most >= limit });
const atMost = (limit) => ({ claim: `at most ${limit}`, holds: ({ least }) => least <= limit });

const CPU = "Runlight / Go collector: spans per CPU-second";

/**
 * The benchmark's arguments, and limits for its figures. Times are compared only within one run. A shared machine makes
 * even those ratios vary, so each limit leaves room, and the best round counts.
 */
const GUARDS = {
  "ingest-paced --peers go --rounds 2 --paced-spans 100000": {
    [CPU]: atLeast(0.55),
    "Runlight / Go collector: disk per span": atMost(0.5),
  },
  "ingest-bare --peers go --rounds 2": { [CPU]: atLeast(0.38) },
  "ingest-bare-paced --peers go --rounds 2 --paced-spans 60000": { [CPU]: atLeast(0.33) },
  "ingest --peers none --rounds 1": { "Runlight: collector's peak memory": atMost(512) },
  "dashboards --rounds 1 --spans 2000 --steps 1000000 --older-steps 300000 --other-spans 1000000": {
    "15 minutes, bytes read, 7 days / 1 day": atMost(4),
    "24 hours, most bytes read by a panel / plain scan": atMost(4),
    "one run by id / its row alone": atMost(3.5),
  },
  "search --rounds 2 --spans 4000 --search-spans 300000": {
    "slowest search / plain scan: CPU": atMost(6),
    "most bytes read by a search / plain scan": atMost(1.75),
  },
  "breakdown --rounds 1 --spans 1000 --steps 1000000 --older-steps 300000": {
    "by model, bytes read, 1 hour / 24 hours": atMost(0.4),
    "one conversation, bytes read / without its index": atMost(0.4),
  },
  "diagnosis --rounds 1 --diagnosis-runs 50000": { "bytes read for the incidents / plain scan": atMost(14) },
  "attributes --rounds 1 --spans 4000 --steps 400000": {
    "library query: bytes read without where / with it": atMost(0.5),
  },
  "problems --rounds 3 --spans 2000 --steps 1000000 --older-steps 300000": {
    "bytes read, the list / plain scan": atMost(7),
    "bytes read, the whole view / plain scan": atMost(8),
  },
  "open-runs --rounds 1 --warm-up 5000 --most-open-runs 15000": {
    "ratio: CPU per span": atMost(2),
    "ratio: collector's peak memory": atMost(1.5),
    "ratio: delay of labels, p50": atMost(2.5),
  },
  "non-ai --rounds 1 --warm-up 5000 --mixed-spans 50000": {
    "ratio: CPU per span": atMost(1.5),
    "ratio: collector's peak memory": atMost(1.4),
    "ratio: delay of labels, p50": atMost(2),
  },
  // The benchmark itself fails on a run that is lost, doubled or wrong.
  "soak --rounds 1 --soak-seconds 20": { "faults survived": atLeast(5) },
  "sdk-cpu --peers openllmetry --rounds 2": {
    "short: call with Runlight / with OpenLLMetry": atMost(1.1),
    "long: call with Runlight / with OpenLLMetry": atMost(1),
    "streamed: call with Runlight / with OpenLLMetry": atMost(1.05),
  },
};

for (const [words, limits] of Object.entries(GUARDS)) {
  const { parts } = JSON.parse(await run("npx", ["tsx", "bench/main.ts", ...words.split(" "), "--json"]));
  const [{ name: part, figures, notes }] = parts;
  for (const [name, { claim, holds }] of Object.entries(limits)) {
    const figure = figures.find((each) => each.name === name);
    const samples = figure?.samples.map((sample) => sample.toPrecision(3)).join(", ");
    await check(`${part}, ${name}: ${claim} (${samples ?? "not measured"})`, () =>
      assert.ok(figure && holds(figure), notes.join("\n")),
    );
  }
}
