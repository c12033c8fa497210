import type { Alert } from "../definition.ts";
import type { Objectives } from "../settings.ts";
import { conductAlerts } from "./agent-behaviour.ts";
import { burnRateAlerts } from "./burn-rates.ts";
import { capacityAlerts } from "./capacity.ts";
import { costAlerts } from "./cost.ts";
import { Watch } from "./scope.ts";
import { telemetryAlerts } from "./telemetry.ts";

const GROUPS = [burnRateAlerts, capacityAlerts, costAlerts, conductAlerts, telemetryAlerts];

export function alerts(objectives: Objectives): Alert[] {
  const watch = new Watch(objectives);
  return GROUPS.flatMap((group) => group(watch));
}
