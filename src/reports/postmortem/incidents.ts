import type { Range } from "../../input/time.ts";
import { type Anomaly, findAnomalies } from "./anomalies.ts";
import { type ChangePoints, findChangePoints, type Slice } from "./change-points.ts";
import { BIN, millis, type QueryContext } from "./query-context.ts";
import type { Series } from "./series.ts";
import { COSTLY, conditionOf, FAILED_OR_SUSPECT, labelOf, SLOW } from "./signals.ts";

/** A group of signals that rose together, represented by the anomaly that gives the most precise times. */
export type Incident = Anomaly & Range;

const SLICES = 20_000;

const isSlowOrCostly = ({ signal }: Anomaly): boolean => signal === SLOW || signal === COSTLY;
const overlap = (a: Anomaly, b: Anomaly): number =>
  a.agents.some((agent) => b.agents.includes(agent)) ? Math.min(a.end, b.end) - Math.max(a.start, b.start) : 0;
const length = ({ start, end }: Anomaly): number => end - start;

/**
 * Returns the incidents that overlap the window, worst first: failures, then other labels, then slow or expensive runs.
 */
export function findIncidents(series: Series, window: Range): Incident[] {
  const timeOf = (bin: number) => series.from + bin * series.step;
  const rank = (anomaly: Anomaly) => (anomaly.signal === FAILED_OR_SUSPECT ? 0 : isSlowOrCostly(anomaly) ? 2 : 1);
  let left = findAnomalies(series.signals)
    .filter(({ end }) => timeOf(end) > window.from)
    .sort((a, b) => rank(a) - rank(b) || b.strength - a.strength);

  const incidents: Incident[] = [];
  for (let [lead] = left; lead; [lead] = left) {
    const leader = lead;
    const alike = left.filter((other) => overlap(leader, other) >= Math.max(length(leader), length(other)) / 2);
    // In healthy times a label is rarer than failure in general, so it often gives a more precise start and end.
    const sharpest = alike.reduce((best, other) =>
      !isSlowOrCostly(other) && other.strength > best.strength ? other : best,
    );
    const agents = [
      ...new Set(alike.filter((each) => each === leader || !isSlowOrCostly(each)).flatMap((each) => each.agents)),
    ];
    const [from, to] = [timeOf(sharpest.start), timeOf(sharpest.end)];
    const incident = { ...sharpest, agents, from, to };
    incidents.push(incident);
    left = left.filter((other) => Math.max(overlap(leader, other), overlap(incident, other)) < length(other) / 2);
  }
  return incidents;
}

/**
 * Finds an incident's precise start and end. `lastRun` is the end of the latest run, and `notBefore` is the earliest
 * allowed start.
 */
export async function locateIncident(
  context: QueryContext,
  incident: Incident,
  lastRun: number,
  notBefore = 0,
): Promise<ChangePoints> {
  const { signal, agents, inside, outside } = incident;
  const margin = incident.to - incident.from;
  const from = Math.max(context.range.from, incident.from - margin, notBefore);
  const to = Math.min(context.range.to, incident.to + 2 * margin);
  const slices = await context.query<Slice>(
    "onset",
    `
    SELECT
      min(${millis("ended_at")}) AS from,
      max(${millis("ended_at")}) AS to,
      count() AS runs,
      countIf(${conditionOf(signal)}) AS hits
    FROM runs
    WHERE ${context.runs}
        AND agent IN {agents:Array(String)}
    GROUP BY ${BIN}
    ORDER BY 1`,
    { from, to, origin: from, step: Math.ceil((to - from + 1) / SLICES), agents, label: labelOf(signal) },
  );
  const rough = { from: incident.from, to: incident.to };
  return (
    findChangePoints(slices, inside, outside, to < lastRun) ?? {
      onset: rough.from,
      onsetRange: rough,
      last: rough.to,
      recoveryRange: null,
    }
  );
}
