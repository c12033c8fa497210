/**
 * Measures how often the diagnosis is right, wrong, or reports an incident where there is none. The traffic and its
 * incidents are simulated, and no database is needed.
 *
 *     npx tsx bench/diagnosis.ts [SEEDS] [RUNS_PER_HOUR...]
 */
import { print, table } from "../cli/terminal.ts";
import { diagnoseCase, FAULTS, GRADES, type Grade, grade, QUIET } from "./diagnosis/scenarios.ts";

const [seeds = 10, ...rates] = process.argv.slice(2).map(Number);
/** False reports are rare, so quiet windows need more seeds to show their rate. */
const QUIET_FACTOR = 4;
const countsOf = (grades: Grade[]) => GRADES.map((name) => grades.filter((each) => each === name).length);

for (const perHour of rates.length > 0 ? rates : [150, 600]) {
  const rows: (string | number)[][] = [];
  for (const [title, cases, count] of [
    ["All faults", FAULTS, seeds],
    ["All quiet windows", QUIET, QUIET_FACTOR * seeds],
  ] as const) {
    const all: Grade[] = [];
    for (const [index, [name, each]] of Object.entries(cases).entries()) {
      const grades: Grade[] = [];
      for (let seed = 0; seed < count; seed++)
        grades.push(grade(each, await diagnoseCase(each, 1000 * index + seed, perHour)));
      rows.push([name, ...countsOf(grades)]);
      all.push(...grades);
    }
    rows.push([title, ...countsOf(all)]);
  }
  print(`Windows of four hours, at ${perHour} runs an hour`, ...table(["scenario", ...GRADES], rows), "");
}
