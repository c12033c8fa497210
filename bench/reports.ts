/**
 * Seeded simulations of how often the gate is wrong. They need no database.
 *
 *     npx tsx bench/reports.ts
 */
import { print, table } from "../cli/terminal.ts";
import { percent } from "../src/reports/document/numbers.ts";
import { ALL_COMPARISONS, type Design, simulateGate } from "./reports/simulated-trials.ts";

const UNCHANGED = 1000;
const CHANGED = 200;
const DROPS = [0.05, 0.1, 0.2, 0.3];
const DESIGNS: Design[] = [
  { tasks: 10, trials: [5, 5] },
  { tasks: 20, trials: [5, 5] },
  { tasks: 50, trials: [1, 1] },
  { tasks: 50, trials: [4, 4] },
  { tasks: 20, trials: [20, 20] },
  { tasks: 10, trials: [2, 20] },
];

const rows = DESIGNS.map((design) => {
  const unchanged = simulateGate(design, UNCHANGED);
  return [
    design.tasks,
    design.trials.join(" and "),
    percent(unchanged.failed),
    percent(simulateGate({ ...design, limits: ALL_COMPARISONS }, UNCHANGED).failed),
    ...DROPS.map((drop) => percent(simulateGate({ ...design, drop }, CHANGED).failed)),
    percent(unchanged.detectable),
  ];
});
const drops = DROPS.map((drop) => `-${100 * drop} points`);
print(
  `Releases that the gate fails, of ${UNCHANGED} unchanged and ${CHANGED} of each drop`,
  ...table(["tasks", "trials", "unchanged", "with six comparisons", ...drops, "said to catch"], rows),
);
