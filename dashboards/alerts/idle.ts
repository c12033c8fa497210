/** Says when the built-in rules need no evaluation. A new rule that can start to fire with no new run must fit these limits. */
import type { Objectives } from "../settings.ts";
import { AlertScope, DAY, HOUR } from "./scope.ts";

/**
 * A silence starts as time passes, and a rate rises as good runs leave its window. The longest of the short windows is
 * that of the slow burn rates.
 */
const SHORT_WINDOW_MINUTES = 6 * HOUR;
/** The longest window in which a rule looks for `min_volume` runs or calls, which is that of `cost-spike`. */
const VOLUME_MINUTES = 7 * DAY + HOUR;
/** `quota-exhausted` is the only rate that needs no `min_volume`. */
const THIN_TRAFFIC_MINUTES = 5;

/** The one row has `until`, the time in epoch milliseconds after which only a new run can start a built-in alert. */
export function watchedUntilSql(objectives: Objectives): string {
  const hasVolume = `greatest(count(), sum(model_calls)) >= ${objectives.min_volume}`;
  const minutes = `if(${hasVolume}, ${SHORT_WINDOW_MINUTES + objectives.silence_minutes}, ${THIN_TRAFFIC_MINUTES})`;
  return `SELECT toUnixTimestamp64Milli(max(ended_at)) + 60000 * ${minutes} AS until
${new AlertScope(objectives).activeRuns(VOLUME_MINUTES)}`;
}
