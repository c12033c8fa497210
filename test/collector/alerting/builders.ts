import { rulesOf } from "../../../collector/alerting/rules.ts";
import { alertingSchema } from "../../../collector/alerting/settings.ts";
import { objectivesSchema } from "../../../dashboards/settings.ts";

export const MINUTE = 60_000;
export const NOW = Date.parse("2026-03-01T02:50:00Z");
export const CONSOLE = "https://runlight.example/";

export function configured(given = {}) {
  const settings = alertingSchema.parse(given);
  return { settings, rules: rulesOf({ alerting: settings, objectives: objectivesSchema.parse({}) }) };
}

export const sample = (agent, alertname = "mine", severity = "page") => ({
  labels: { agent, alertname, severity },
  row: { agent, value: 1 },
});
