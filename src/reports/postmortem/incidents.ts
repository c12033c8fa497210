import type { Range } from "../../input/time.ts";
import { type Episode, findEpisodes } from "./anomalies.ts";
import { type Edges, edgesOf, type Slice } from "./change-points.ts";
import { BIN, type Inquiry, millis } from "./query-context.ts";
import type { Series } from "./series.ts";
import { BAD, COSTLY, conditionOf, labelOf, SLOW } from "./signals.ts";

/** The signals that rose together, by the episode that dates them best. */
export type Incident = Episode & Range;

const SLICES = 20_000;

const isSoft = ({ signal }: Episode): boolean => signal === SLOW || signal === COSTLY;
const overlap = (a: Episode, b: Episode): number =>
  a.agents.some((agent) => b.agents.includes(agent)) ? Math.min(a.end, b.end) - Math.max(a.start, b.start) : 0;
const length = ({ start, end }: Episode): number => end - start;

/** Those that reach into the window. The worst is first: failures before warnings, and warnings before slowness. */
export function findIncidents(series: Series, window: Range): Incident[] {
  const timeOf = (bin: number) => series.from + bin * series.step;
  const rank = (episode: Episode) => (episode.signal === BAD ? 0 : isSoft(episode) ? 2 : 1);
  let left = findEpisodes(series.signals)
    .filter(({ end }) => timeOf(end) > window.from)
    .sort((a, b) => rank(a) - rank(b) || b.strength - a.strength);

  const incidents: Incident[] = [];
  for (let [lead] = left; lead; [lead] = left) {
    const leader = lead;
    const alike = left.filter((other) => overlap(leader, other) >= Math.max(length(leader), length(other)) / 2);
    // A label is rarer in healthy times than failure as such, so it often gives the sharper edges.
    const sharpest = alike.reduce((best, other) => (!isSoft(other) && other.strength > best.strength ? other : best));
    const agents = [
      ...new Set(alike.filter((each) => each === leader || !isSoft(each)).flatMap((each) => each.agents)),
    ];
    const [from, to] = [timeOf(sharpest.start), timeOf(sharpest.end)];
    const incident = { ...sharpest, agents, from, to };
    incidents.push(incident);
    left = left.filter((other) => Math.max(overlap(leader, other), overlap(incident, other)) < length(other) / 2);
  }
  return incidents;
}

/** Dates an incident run by run. `lastRun` is when the last run of all ended, and it cannot have begun before `notBefore`. */
export async function dateIncident(
  inquiry: Inquiry,
  incident: Incident,
  lastRun: number,
  notBefore = 0,
): Promise<Edges> {
  const { signal, agents, inside, outside } = incident;
  const margin = incident.to - incident.from;
  const from = Math.max(inquiry.range.from, incident.from - margin, notBefore);
  const to = Math.min(inquiry.range.to, incident.to + 2 * margin);
  const slices = await inquiry.ask<Slice>(
    "onset",
    `
    SELECT
      min(${millis("ended_at")}) AS from,
      max(${millis("ended_at")}) AS to,
      count() AS runs,
      countIf(${conditionOf(signal)}) AS hits
    FROM runs
    WHERE ${inquiry.runs}
        AND agent IN {agents:Array(String)}
    GROUP BY ${BIN}
    ORDER BY 1`,
    { from, to, origin: from, step: Math.ceil((to - from + 1) / SLICES), agents, label: labelOf(signal) },
  );
  const rough = { from: incident.from, to: incident.to };
  return (
    edgesOf(slices, inside, outside, to < lastRun) ?? {
      onset: rough.from,
      onsetRange: rough,
      last: rough.to,
      recoveryRange: null,
    }
  );
}
