import { Counter, Gauge, type Registry } from "prom-client";
import type { Episode } from "./alert-set.ts";
import type { DeliveryStatus } from "./notifier.ts";

interface Source {
  isEvaluator(): boolean;
  episodes(): Episode[];
  deliveries(): Record<string, DeliveryStatus>;
}

export type AlertingMetrics = ReturnType<typeof createAlertingMetrics>;

/** A collector that does not evaluate reports only its own `runlight-blind`, so a sum over all collectors is right. */
export function createAlertingMetrics(registry: Registry, ruleIds: string[], source: Source) {
  const options = (name: string, help: string, ...labelNames: string[]) => ({
    name: `runlight_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const byReceiver = (name: string, help: string, field: "waiting" | "failures") =>
    new Gauge({
      ...options(name, help, "receiver"),
      collect() {
        for (const [receiver, status] of Object.entries(source.deliveries())) this.set({ receiver }, status[field]);
      },
    });

  new Gauge({
    ...options("alert_evaluator", "1 on the collector that evaluates the alert rules, and otherwise 0"),
    collect() {
      this.set(Number(source.isEvaluator()));
    },
  });
  new Gauge({
    ...options("alerts_firing", "Alerts that are firing, silenced ones included", "rule"),
    collect() {
      const firing = source.episodes().filter(({ endsAt }) => endsAt === undefined);
      for (const rule of ruleIds) this.set({ rule }, firing.filter(({ labels }) => labels.alertname === rule).length);
    },
  });
  byReceiver("notifications_waiting", "Alerts that a receiver has yet to be told of", "waiting");
  byReceiver(
    "notification_failures_in_a_row",
    "Requests to a receiver that have failed since the last success",
    "failures",
  );
  const metrics = {
    failures: new Counter(options("rule_failures_total", "Evaluations of a rule whose query failed", "rule")),
    seconds: new Counter(options("rule_evaluation_seconds_total", "Time spent evaluating a rule", "rule")),
    notifications: new Counter(
      options("notifications_total", "Requests to a receiver, by outcome", "receiver", "outcome"),
    ),
  };
  // A series that starts at its first event hides that event from `increase()`.
  for (const rule of ruleIds) metrics.failures.inc({ rule }, 0);
  for (const receiver of Object.keys(source.deliveries()))
    for (const outcome of ["delivered", "failed", "rejected"]) metrics.notifications.inc({ receiver, outcome }, 0);
  return metrics;
}
