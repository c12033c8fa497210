/** The objectives in SQL. They are written into the text, because Grafana binds no parameters. */

import { DECIDED, WORKING_MS } from "../../src/sql/expressions.ts";
import type { Objectives, Target } from "../settings.ts";
import { COMPLETE, count, ratio } from "./aggregates.ts";

/** Text with special characters is written as hex, which neither SQL nor Grafana's templates can misread. */
export const literal = (text: string): string =>
  /^[\w .-]*$/.test(text) ? `'${text}'` : `unhex('${Buffer.from(text).toString("hex")}')`;

/** The target of the row's agent. */
export function target(objectives: Objectives, name: Target): string {
  const cases = Object.entries(objectives.agents).flatMap(([agent, own]) =>
    own[name] === undefined ? [] : [`agent = ${literal(agent)}, ${own[name]}`],
  );
  return cases.length === 0 ? String(objectives[name]) : `multiIf(${cases.join(", ")}, ${objectives[name]})`;
}

/** SQL for whether the objective covers a run, whether the run missed it, and the share of runs that may miss it. */
export interface Objective {
  covered: string;
  missed: string;
  allowance: string;
}

export const successObjective = (objectives: Objectives): Objective => ({
  covered: DECIDED,
  missed: "failed",
  allowance: `(1 - ${target(objectives, "success")})`,
});

export const latencyObjective = (objectives: Objectives): Objective => ({
  covered: `(${COMPLETE} AND duration_ms IS NOT NULL)`,
  missed: `ifNull(${WORKING_MS} > 1000 * ${target(objectives, "latency_seconds")}, false)`,
  allowance: `(1 - ${target(objectives, "latency_share")})`,
});

/** The rollups can count the runs over a limit only if it is a whole number of seconds. */
export const hasWholeSeconds = ({ latency_seconds, agents }: Objectives): boolean =>
  [latency_seconds, ...Object.values(agents).map((own) => own.latency_seconds ?? 0)].every(Number.isInteger);

/** `burnRate` of the latency objective, for rolled-up rows. They must be single runs unless `hasWholeSeconds`. */
export function latencyBurnRate(objectives: Objectives): string {
  const limit = target(objectives, "latency_seconds");
  const missed = `arraySum((seconds, weight) -> if(seconds > ${limit}, weight, 0), working_seconds_values, working_seconds_weights)`;
  const among = `${COMPLETE} AND has_duration`;
  return ratio(
    `sumIf(${missed}, ${among})`,
    `sumIf(sample_weight * ${latencyObjective(objectives).allowance}, ${among})`,
  );
}

/** The misses as a multiple of those allowed. At 1, the error budget lasts exactly for the whole period. */
export function burnRate({ covered, missed, allowance }: Objective, condition?: string): string {
  const among = condition ? `${covered} AND ${condition}` : covered;
  return ratio(count(`${missed} AND ${among}`), `sumIf(sample_weight * ${allowance}, ${among})`);
}
