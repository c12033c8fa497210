import assert from "node:assert/strict";
import { run } from "./processes.mjs";
import { check } from "./report.mjs";

export const atLeast = (limit) => ({ claim: `at least ${limit}`, holds: (sample) => sample >= limit });
export const atMost = (limit) => ({ claim: `at most ${limit}`, holds: (sample) => sample <= limit });

const MAX_ROUNDS = 3;

/** Measures until every limit has held, and returns each figure's samples. A benchmark that fails is not repeated. */
async function measure(words, limits) {
  const samples = Object.fromEntries(Object.keys(limits).map((name) => [name, []]));
  const allHold = () => Object.entries(limits).every(([name, { holds }]) => samples[name].some(holds));
  const notes = [];
  for (let round = 0; round < MAX_ROUNDS && !allHold(); round++) {
    const output = await run("npx", ["tsx", "bench/main.ts", ...words, "--rounds", "1", "--json"]);
    const [part] = JSON.parse(output).parts;
    for (const figure of part.figures) samples[figure.name]?.push(...figure.samples);
    notes.push(...part.notes);
    console.log(`     a round of ${words.join(" ")} took ${part.seconds} s`);
  }
  return { samples, notes };
}

/** `guards` maps the benchmark's arguments to the limits for its figures. */
export async function checkGuards(guards) {
  const only = process.env.BENCH_PARTS?.split(",");
  for (const [command, limits] of Object.entries(guards)) {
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
}
