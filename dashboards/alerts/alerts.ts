import type { Alert } from "../definition.ts";
import type { Objectives } from "../settings.ts";
import { agentBehaviourAlerts } from "./agent-behaviour.ts";
import { burnRateAlerts } from "./burn-rates.ts";
import { capacityAlerts } from "./capacity.ts";
import { costAlerts } from "./cost.ts";
import { AlertScope } from "./scope.ts";
import { telemetryAlerts } from "./telemetry.ts";

const GROUPS = [burnRateAlerts, capacityAlerts, costAlerts, agentBehaviourAlerts, telemetryAlerts];

export function alerts(objectives: Objectives): Alert[] {
  const scope = new AlertScope(objectives);
  return GROUPS.flatMap((group) => group(scope));
}
