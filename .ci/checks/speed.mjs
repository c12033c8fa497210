import assert from "node:assert/strict";
import { run } from "./processes.mjs";
import { check } from "./report.mjs";

const atLeast = (limit) => ({ claim: `at least ${limit}`, holds: (sample) => sample >= limit });
const atMost = (limit) => ({ claim: `at most ${limit}`, holds: (sample) => sample <= limit });

const CPU = "Runlight / Go collector: spans per CPU-second";

/**
 * The benchmark's arguments, and limits for its figures. Times are compared only within one run. A shared machine makes
 * even those ratios vary, so each limit leaves room, a miss is measured again, and the best round counts.
 */
const GUARDS = {
  "ingest --peers none": { "Runlight: collector's peak memory": atMost(512) },
  "ingest-paced --peers go --paced-spans 100000": {
    [CPU]: atLeast(0.55),
    "Runlight / Go collector: disk per span": atMost(0.5),
  },
  "ingest-bare --peers go": { [CPU]: atLeast(0.33) },
  "ingest-bare-paced --peers go --paced-spans 60000": { [CPU]: atLeast(0.32) },
  "dashboards --spans 2000 --steps 1000000 --older-steps 300000 --other-spans 1000000": {
    "15 minutes, bytes read, 7 days / 1 day": atMost(4),
    "24 hours, most bytes read by a panel / plain scan": atMost(4),
    "one run by id / its row alone": atMost(3.5),
  },
  "search --spans 4000 --search-spans 300000": {
    "slowest search / plain scan: CPU": atMost(9),
    "most bytes read by a search / plain scan": atMost(1.75),
  },
  "diagnosis --diagnosis-runs 50000": { "bytes read for the incidents / plain scan": atMost(14) },
  "problems --spans 2000 --steps 1000000 --older-steps 300000": {
    "bytes read, the list / plain scan": atMost(7),
    "bytes read, the whole view / plain scan": atMost(8),
  },
  "sdk-cpu --peers openllmetry": {
    "short: call with Runlight / with OpenLLMetry": atMost(1.1),
    "long: call with Runlight / with OpenLLMetry": atMost(1),
    "streamed: call with Runlight / with OpenLLMetry": atMost(1.05),
  },
  "sdk-python-cpu --peers openinference,openllmetry --python-calls 400": Object.fromEntries(
    ["short", "long", "streamed"].flatMap((call) =>
      ["OpenInference", "OpenLLMetry"].map((peer) => [`${call}: call with Runlight / with ${peer}`, atMost(1)]),
    ),
  ),
};

const MAX_ROUNDS = 3;
/** The steady loads follow from the top rate, which each would measure again if it were not given. */
let rateFlag = [];

/** Measures until every limit has held, and returns each figure's samples. A benchmark that fails is not repeated. */
async function measure(words, limits) {
  const samples = Object.fromEntries(Object.keys(limits).map((name) => [name, []]));
  const allHold = () => Object.entries(limits).every(([name, { holds }]) => samples[name].some(holds));
  const notes = [];
  for (let round = 0; round < MAX_ROUNDS && !allHold(); round++) {
    const output = await run("npx", ["tsx", "bench/main.ts", ...words, ...rateFlag, "--rounds", "1", "--json"]);
    const [part] = JSON.parse(output).parts;
    const rate = part.name === "ingest" && part.figures.find(({ name }) => name === "Runlight: spans per second");
    if (rate) rateFlag = ["--rate", String(Math.round(rate.samples[0]))];
    for (const figure of part.figures) samples[figure.name]?.push(...figure.samples);
    notes.push(...part.notes);
    console.log(`     a round of ${part.name} took ${part.seconds} s`);
  }
  return { samples, notes };
}

const only = process.env.BENCH_PARTS?.split(",");
for (const [command, limits] of Object.entries(GUARDS)) {
  const words = command.split(" ");
  if (only && !only.includes(words[0])) continue;
  const { samples, notes } = await measure(words, limits);
  for (const [name, { claim, holds }] of Object.entries(limits)) {
    const measured = samples[name].map((sample) => sample.toPrecision(3)).join(", ") || "not measured";
    await check(`${words[0]}, ${name}: ${claim} (${measured})`, () =>
      assert.ok(samples[name].some(holds), notes.join("\n")),
    );
  }
}
