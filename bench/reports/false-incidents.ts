/**
 * Simulates time windows with no incident: five agents with different busy hours and failure rates, and twelve signals.
 */
import { findAnomalies } from "../../src/reports/postmortem/anomalies.ts";
import type { AgentSeries } from "../../src/reports/postmortem/series.ts";
import { seeded } from "../../src/reports/statistics/random.ts";

const BINS = 200;
const AGENTS = 5;
const RATES = [0.3, 0.1, 0.05, 0.05, 0.02, 0.02, 0.01, 0.01, 0.005, 0.002, 0.001, 0.001];

/** Returns the share of such windows in which the scan wrongly finds an anomaly. */
export function falseIncidents(runs: number, windows: number, seed = 1): number {
  const random = seeded(seed);
  const empty = () => new Array<number>(BINS).fill(0);
  const unsampled = (stored: number[]) => ({ stored, weighted: stored });
  let alarms = 0;
  for (let window = 0; window < windows; window++) {
    const signals = new Map(RATES.map((_, signal) => [String(signal), [] as AgentSeries[]]));
    for (let agent = 0; agent < AGENTS; agent++) {
      const [peak, failureFactor] = [random(), 0.2 + 1.6 * random()];
      const hourOf = () => Math.floor(BINS * ((peak + (random() + random()) * 0.6) % 1));
      const times = Array.from({ length: runs / AGENTS }, hourOf);
      const plural = (bins: number[]) =>
        bins.reduce((all, bin) => all.fill((all[bin] ?? 0) + 1, bin, bin + 1), empty());
      const all = unsampled(plural(times));
      for (const [signal, rate] of RATES.entries()) {
        const hits = times.filter(() => random() < rate * failureFactor);
        if (hits.length === 0) continue;
        signals.get(String(signal))?.push({ agent: String(agent), runs: all, hits: unsampled(plural(hits)) });
      }
    }
    if (findAnomalies(signals).length > 0) alarms++;
  }
  return alarms / windows;
}
