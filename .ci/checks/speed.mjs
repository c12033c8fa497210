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
  "ingest-bare --peers go --rounds 3": { [CPU]: atLeast(0.38) },
  "ingest-bare-paced --peers go --rounds 1 --paced-spans 60000": { [CPU]: atLeast(0.33) },
  "ingest --peers none --rounds 1": { "Runlight: collector's peak memory": atMost(512) },
  "dashboards --rounds 1 --spans 2000 --steps 1000000 --older-steps 300000 --other-spans 1000000": {
    "15 minutes, bytes read, 7 days / 1 day": atMost(4),
    "24 hours, most bytes read by a panel / plain scan": atMost(4),
    "one run by id / its row alone": atMost(3.5),
  },
  "search --rounds 2 --spans 4000 --search-spans 300000": {
    "slowest search / plain scan: CPU": atMost(9),
    "most bytes read by a search / plain scan": atMost(1.75),
  },
  "diagnosis --rounds 1 --diagnosis-runs 50000": { "bytes read for the incidents / plain scan": atMost(14) },
  "problems --rounds 3 --spans 2000 --steps 1000000 --older-steps 300000": {
    "bytes read, the list / plain scan": atMost(7),
    "bytes read, the whole view / plain scan": atMost(8),
  },
  "sdk-cpu --peers openllmetry --rounds 2": {
    "short: call with Runlight / with OpenLLMetry": atMost(1.1),
    "long: call with Runlight / with OpenLLMetry": atMost(1),
    "streamed: call with Runlight / with OpenLLMetry": atMost(1.05),
  },
};

const only = process.env.BENCH_PARTS?.split(",");
for (const [words, limits] of Object.entries(GUARDS)) {
  if (only && !only.includes(words.split(" ")[0])) continue;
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
