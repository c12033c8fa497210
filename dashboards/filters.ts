import { RUNS } from "../src/sql/rollups.ts";
import { type Annotation, type Filter, MAX_OPTIONS, type Variable } from "./definition.ts";
import { storedCount } from "./sql/aggregates.ts";
import { inNewestHours } from "./sql/newest.ts";
import { FROM } from "./sql/placeholders.ts";
import { subquery } from "./sql/queries.ts";
import { PREVIOUS_RANGE_START, runs, runsEnded, unfiltered } from "./sql/scope.ts";

const MAX_MARKERS = 20;

/** The most common names in the time range, in alphabetical order. `size` counts a name's rows. */
export function namesIn(name: string, rows: string, size = storedCount()): string {
  const mostCommon = `SELECT ${name} AS member\n${rows}\nGROUP BY member\nORDER BY ${size} DESC, member\nLIMIT ${MAX_OPTIONS}`;
  return `SELECT member AS name\nFROM ${subquery(mostCommon)}\nORDER BY name`;
}

export const oneOf = (names: string[]): string => `SELECT arrayJoin(['${names.join("', '")}']) AS name`;

const filter = (id: Filter, title: string, name: string = id, columns: string[] = [id]): Variable => ({
  id,
  title,
  initial: [],
  sql: namesIn(name, unfiltered(RUNS, ...columns)),
});

const RUNS_FOR_OPTIONS = 20_000;

/** The rollups hold no attributes or ids, so options of that kind come from the newest runs of the range. */
export const NEWEST_RUNS = `${runsEnded()}\n  AND ${inNewestHours("started_at", RUNS_FOR_OPTIONS, unfiltered(RUNS))}`;

const MAX_VALUES_PER_KEY = 200;

/** `topK` bounds the memory that a key with a value for each run takes. */
const commonValues = `SELECT attribute_key, topK(${MAX_VALUES_PER_KEY})(attribute_value) AS common
FROM runs ARRAY JOIN mapKeys(attributes) AS attribute_key, mapValues(attributes) AS attribute_value
WHERE ${NEWEST_RUNS}
GROUP BY attribute_key`;

const commonTerms = `SELECT concat(attribute_key, '=', common_value) AS term
FROM ${subquery(commonValues)} ARRAY JOIN common AS common_value, arrayEnumerate(common) AS place
ORDER BY place, attribute_key
LIMIT ${2 * MAX_OPTIONS}`;

const ATTRIBUTE_TERMS = `SELECT term AS name\nFROM ${subquery(commonTerms)}\nORDER BY name`;

export const FILTERS: Variable[] = [
  filter("environment", "Environment"),
  filter("service", "Service"),
  filter("agent", "Agent"),
  // Panels link to responding models too, and Grafana resets a variable whose value is not among its options.
  filter("model", "Model", "arrayJoin(arrayDistinct(arrayConcat(request_models, models)))", [
    "request_models",
    "models",
  ]),
  filter("release", "Release"),
  // Trials, replays and imports say nothing of production's health, so they are shown only on request.
  { id: "source", title: "Source", initial: ["live"], sql: oneOf(["live", "trial", "replay", "import"]) },
  { id: "where", title: "Attribute", initial: [], sql: ATTRIBUTE_TERMS },
];

const firstRuns = `SELECT service, release, min(first_started_at) AS time, min(time) OVER (PARTITION BY service) AS first_seen
${runs({ from: PREVIOUS_RANGE_START, columns: ["service", "release", "first_started_at"] })}
GROUP BY service, release`;

/**
 * A service's first release in the rows that are read gets no marker, because it may have been running for a long time.
 */
export const RELEASES: Annotation = {
  id: "releases",
  title: "Releases",
  sql: `SELECT time, concat(service, ' ', release) AS text
FROM ${subquery(firstRuns)}
WHERE release != '' AND time >= ${FROM} AND time > first_seen
ORDER BY time DESC
LIMIT ${MAX_MARKERS}`,
};
