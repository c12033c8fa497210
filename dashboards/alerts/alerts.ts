import type { Alert } from "../definition.ts";
import type { Objectives } from "../settings.ts";
import { agentBehaviourAlerts } from "./agent-behaviour.ts";
import { agentSilenceAlerts } from "./agent-silence.ts";
import { budgetAlerts } from "./budgets.ts";
import { burnRateAlerts } from "./burn-rates.ts";
import { capacityAlerts } from "./capacity.ts";
import { costAlerts } from "./cost.ts";
import { problemAlerts } from "./problems.ts";
import { AlertScope } from "./scope.ts";
import { LAGGING, telemetryAlerts } from "./telemetry.ts";

const GROUPS = [
  burnRateAlerts,
  capacityAlerts,
  costAlerts,
  budgetAlerts,
  problemAlerts,
  agentBehaviourAlerts,
  agentSilenceAlerts,
  telemetryAlerts,
];

export function alerts(objectives: Objectives): Alert[] {
  const scope = new AlertScope(objectives);
  // While telemetry lags, traces are incomplete, and a run whose retry or approval has not arrived looks like a failure.
  return GROUPS.flatMap((group) => group(scope)).map((alert) =>
    alert.id === LAGGING ? alert : { ...alert, suppressedBy: [LAGGING, ...(alert.suppressedBy ?? [])] },
  );
}
