import type { Block, Chart } from "../document/document.ts";
import { dollars, formatDuration, plural } from "../document/numbers.ts";
import type { Postmortem } from "./postmortem.ts";
import { CHANGE_NAMES } from "./summary.ts";

const MAX_MARKS = 4;

export function charts({ curves, incident, changes, to }: Postmortem, zone: string): Block[] {
  const from = Date.parse(curves.from);
  const marks = changes
    .filter((change) => change.kind === "release" || change.first_seen === incident?.cause.change?.first_seen)
    .filter(({ agent, first_seen }) => Date.parse(first_seen) >= from && (incident?.agents.includes(agent) ?? true))
    .slice(-MAX_MARKS)
    .map(({ kind, value, first_seen }) => ({
      time: Date.parse(first_seen),
      label: `${CHANGE_NAMES[kind]} ${value.slice(0, 40)}`,
    }));
  const band = incident ? { from: Date.parse(incident.onset), to: Date.parse(incident.recovery ?? to) } : undefined;
  const chart = (title: string, format: Chart["format"], all: Chart["series"], own: Chart["marks"] = []): Block[] => {
    const series = all.filter(({ values }) => values.some(Boolean));
    if (series.length === 0) return [];
    return [{ kind: "chart", chart: { title, from, stepMs: curves.step_ms, zone, format, series, band, marks: own } }];
  };

  const unhealthy: Chart["series"] = [
    { name: "failed", tone: "bad", values: curves.failed },
    { name: "suspect", tone: "warn", values: curves.suspect },
    { name: "otherwise affected", tone: "note", values: curves.degraded },
  ];
  const outcomes: Chart["series"] = [...unhealthy, { name: "healthy", tone: "calm", values: curves.healthy }];
  const totalAt = (bin: number) => outcomes.reduce((total, { values }) => total + (values[bin] ?? 0), 0);
  const shares = unhealthy.map((series) => ({
    ...series,
    values: series.values.map((runs, bin) => (runs ? runs / totalAt(bin) : null)),
  }));
  const each = curves.step_ms < 60_000 ? formatDuration(curves.step_ms) : plural(curves.step_ms / 60_000, "minute");
  return [
    ...chart("Share of runs affected", (share) => `${Number((100 * share).toFixed(1))}%`, shares, marks),
    ...chart(`Runs, per ${each}`, (runs) => runs.toLocaleString("en", { maximumFractionDigits: 1 }), outcomes),
    ...chart("Run duration", formatDuration, [{ name: "95th percentile", tone: "calm", values: curves.p95_ms }]),
    ...chart(`Cost, per ${each}`, dollars, [{ name: "calls with a price", tone: "calm", values: curves.cost_usd }]),
  ];
}
