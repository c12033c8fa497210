/** Grafana cannot run a diagnosis, so its charts mark an incident by the time for which Runlight was paging. */
import type { Annotation } from "../definition.ts";
import { FROM, is, TO } from "../sql/placeholders.ts";

const MAX_REGIONS = 50;

/** Grafana draws a row with a `timeEnd` as a region. An alert without an agent concerns all of them. */
export const PAGES: Annotation = {
  id: "pages",
  title: "Pages",
  sql: `WITH labels['agent'] AS paged_agent
SELECT
  started_at AS time,
  ifNull(maxOrNullIf(at, state = 'resolved'), ${TO}) AS timeEnd,
  if(paged_agent = '', alert, concat(paged_agent, ': ', alert)) AS text
FROM alert_events
WHERE labels['severity'] = 'page' AND started_at <= ${TO} AND (paged_agent = '' OR ${is("agent", "paged_agent")})
GROUP BY fingerprint, time, text
HAVING timeEnd >= ${FROM}
ORDER BY time DESC
LIMIT ${MAX_REGIONS}`,
};
